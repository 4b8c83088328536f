import contextlib
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.verdict import require_checked
from go2_policy.cli import main as cli
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_tools.evaluate import check as command
from go2_tools.evaluate import criteria, report
from go2_tools.evaluate.metrics import Effort, Tracking
from go2_tools.evaluate.result import Results
from support.bundles import make_bundle

NAME = '<img src=x onerror="a"> & $\\b$'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def leaner(tmp_path_factory):
    """The whole command on a policy that only leans: its folder, status, JSON and `Check`."""
    folder = make_bundle(tmp_path_factory.mktemp("check") / NAME, bias=[0, 0.3, 0] * 4, kp=60, kd=2)
    results, check = [], command.check
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as out:
        patch.setattr(
            command,
            "check",
            lambda *given, engine: results.append(check(*given, engine=engine)) or results[0],
        )
        options = ["--engine=mujoco", "--json", "--no-diagnose"]
        status = cli.main(["check", str(folder), *options, "--report", str(folder.parent / "report.html")])
    return folder, status, json.loads(out.getvalue()), results[0]


def test_a_policy_that_only_leans_fails_and_is_refused_on_the_robot(leaner):
    folder, status, result, _ = leaner
    assert (status, result["verdict"]) == (1, "fail")
    assert result["reasons"][0].startswith("does not walk as told: it reaches 0 %")
    with pytest.raises(Go2Error, match="does not walk"):
        require_checked(Bundle.load(folder), load_limits())


def test_falls_and_jitter_by_delay_both_motor_models_and_each_joints_torque_are_reported(leaner):
    (figures,) = leaner[2]["bundles"]
    for ms in ("0", "10", "20", "40", "60"):
        assert figures["delay_ms"][ms]["stops"] == 0
        assert figures["delay_ms"][ms]["chatter_rad_s"] < 0.01
    assert [figures["motors"][kind]["saturated"] for kind in ("ideal", "real")] == [0, 0]
    assert len(figures["joints"]) == 12
    knee = figures["joints"]["FL_calf_joint"]
    assert 3 < knee["rms_nm"] <= knee["peak_nm"] < 10
    assert figures["limits"]["stair_m"] is None


def test_the_report_needs_nothing_else_and_names_stay_text(leaner):
    folder, _, _, result = leaner
    alone = Page((folder.parent / "report.html").read_text(encoding="utf-8"))
    together = Page(
        report.render(
            [Results({"mujoco": x}) for x in (result, replace(result, reasons=[NAME]))], [NAME, "other"]
        )
    )
    for page in (alone, together):
        sources = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
        assert len(sources) == 4
        assert all(source.startswith("data:image/svg+xml") for source in sources)
        assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
        assert NAME in page.text
    assert "other" in together.text


@pytest.fixture
def sound(leaner):
    """Figures with which nothing is wrong."""
    measures = leaner[3].measures
    return replace(
        measures, tracking=Tracking(0.1, 0.1, 0.9, 0.9), limits=dict(measures.ladder_tops), directions={}
    )


def test_low_stairs_and_slopes_are_reported_but_not_judged(leaner, sound):
    sound.limits.update(stair_m=None, slope_deg=None)
    assert not [*criteria.failures([], sound), *criteria.cautions(leaner[3].bundle, [], sound)]


def test_chatter_thin_margins_and_other_gains_are_warnings(leaner, sound):
    bundle = Bundle.load(leaner[0])
    bundle.spec = bundle.spec.model_copy(update={"kp": (50.0,) * 12})
    sound.delay_ms = {**sound.delay_ms, 10: Effort(0, 1.5, 290.0, 0.0)}
    sound.limits.update(delay_ms=20, friction=0.6)
    chatter, delay, friction, gains = criteria.cautions(bundle, [], sound)
    assert chatter.startswith("joints chatter") and "290 W at 10 ms" in chatter
    assert ("30 ms" in delay, "0.4" in friction, "kp or kd" in gains) == (True, True, True)
    assert not list(criteria.failures([], sound))


@pytest.mark.parametrize(("delay_ms", "fails"), [(20, True), (30, False)])
def test_one_stop_at_an_ordinary_delay_fails_a_policy(leaner, sound, delay_ms, fails):
    run = next(x for x in leaner[3].runs if x.trial.suite == "delay" and x.trial.level == delay_ms)
    assert bool(list(criteria.failures([replace(run, stop="tilt")], sound))) == fails


def test_several_bundles_get_the_worst_verdict_and_each_its_own(leaner, tmp_path, monkeypatch, capsys):
    verdicts = iter(["pass", "warn"])
    monkeypatch.setattr(
        command,
        "check",
        lambda bundle, *_, engine: replace(leaner[3], bundle=bundle, verdict=next(verdicts), reasons=["x"]),
    )
    folders = [str(make_bundle(tmp_path / name)) for name in "ab"]
    assert (
        cli.main(["check", *folders, "--engine=mujoco", "--json", "--report", str(tmp_path / "r.html")]) == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["reasons"]) == ("warn", ["a: x", "b: x"])
    assert [require_checked(Bundle.load(x), load_limits()).verdict for x in folders] == ["pass", "warn"]


def test_a_fall_in_either_engine_fails_and_stays_on_record(leaner, tmp_path, monkeypatch, capsys):
    pytest.importorskip("sapien")
    verdicts = {"mujoco": ("warn", ["thin"]), "physx": ("fail", ["fell"])}

    def check(bundle, *_, engine):
        return replace(leaner[3], bundle=bundle, **dict(zip(("verdict", "reasons"), verdicts[engine])))

    def run(*options):
        status = cli.main(["check", str(folder), "--report", str(tmp_path / "r.html"), *options])
        return status, *capsys.readouterr()

    monkeypatch.setattr(command, "check", check)
    monkeypatch.setattr(report, "_PLOTS", ())
    folder = make_bundle(tmp_path / "a")
    status, out, _ = run()
    assert status == 1 and re.search(r"MuJoCo +PhysX\n.*Verdict +warn +fail\n", out, re.DOTALL)
    assert "fail: a\n  - in PhysX, fell\nIt walks, but not in PhysX" in out
    assert all(f"a in {x}" in (tmp_path / "r.html").read_text() for x in ("MuJoCo", "PhysX"))
    status, _, said = run("--engine=mujoco")
    assert status == 0 and "failed `go2 check` with nominal dynamics in PhysX" in said
    verdicts["physx"] = ("warn", ["thin", "drifts"])
    (result,) = json.loads(run("--json")[1])["bundles"]
    assert [x["reasons"] for x in result["engines"].values()] == [["thin"], ["thin", "drifts"]]
    admitted = require_checked(Bundle.load(folder), load_limits())
    assert list(admitted.reasons) == result["reasons"] == ["thin", "in PhysX, drifts"]


def test_bad_input_is_refused_before_any_trial(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(command, "check", None)
    good = str(make_bundle(tmp_path / "good"))
    blind = make_bundle(tmp_path / "blind", observation={"terms": [{"name": "height_scan", "points": 4}]})
    (tmp_path / "robot.yaml").write_text("delay: 20")
    for arguments, cause in [
        ([good, str(tmp_path / "absent")], "no bundle at"),
        ([str(blind)], "cannot supply"),
        ([good, "--dynamics", str(tmp_path / "robot.yaml")], "did you mean 'delay_ms'"),
        ([good, "--report", f"{good}/policy.yaml"], "ends in .html"),
        ([good, "--engine", "phisx"], "did you mean 'physx'"),
        ([good] * 9, "from 1 to 8"),
    ]:
        assert cli.main(["check", *arguments]) == 2
        assert cause in capsys.readouterr().err


def test_a_bundle_is_checked_and_admitted_under_its_own_tilt_limit(leaner, tmp_path, monkeypatch):
    folder, seen = make_bundle(tmp_path / "climber", tilt_limit_rad=1.1), []

    def passes(bundle, limits, _, engine):
        seen.append(limits.tilt_rad)
        return replace(leaner[3], bundle=bundle, verdict="pass", reasons=[])

    monkeypatch.setattr(command, "check", passes)
    monkeypatch.setattr(report, "render", lambda *_: "")
    assert cli.main(["check", str(folder), "--engine=mujoco", "--report", str(tmp_path / "report.html")]) == 0
    assert seen == [1.1] and Options().load_bundle(folder, load_limits())

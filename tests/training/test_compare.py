"""`go2 compare`."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_tools.evaluate.common_test import common_test
from go2_tools.evaluate.spread import Spread
from go2_training.config import load_config
from go2_training.progress import figures, tables
from go2_training.progress.member import Member
from support.bundles import make_bundle
from support.runs import TINY, curve, train


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """In their one iteration the robots of both move alike: only the weights differ."""
    folders = [tmp_path_factory.mktemp("runs") / name for name in ("light", "_heavy $^$ [b]")]
    for folder, weight in zip(folders, (-0.001, -0.01)):
        train(folder, *TINY, "--iterations=1", f"env.rewards.weights.torques={weight}")
    return folders


def compare(capsys, *arguments):
    capsys.readouterr()
    assert (
        main(["compare", *map(str, arguments), "--json", *["--no-test"] * ("--test" not in arguments)]) == 0
    )
    return json.loads(capsys.readouterr().out)


def test_terms_are_compared_without_their_weights(runs, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "compare").write_text("mine")
    result = compare(capsys, *runs)
    light, heavy = (run["final"]["unweighted/torques"] for run in result["runs"])
    assert light == pytest.approx(heavy) and 1 < light < 12 * 45**2
    assert curve(runs[1], "terms/torques")[0] == pytest.approx(10 * curve(runs[0], "terms/torques")[0])
    assert result["config_differences"] == {"env.rewards.weights.torques": [-0.001, -0.01]}
    assert Image.open(result["plot"]).width > 1000 and (tmp_path / "compare").read_text() == "mine"


def test_a_run_that_logged_only_weighted_terms_gives_the_same(runs, tmp_path, capsys):
    old = shutil.copytree(runs[0], tmp_path / "old")
    shutil.rmtree(old / "tensorboard")
    with SummaryWriter(str(old / "tensorboard")) as board:
        board.add_scalar("terms/torques", curve(runs[0], "terms/torques")[0], 1)
    new, derived = (x["final"] for x in compare(capsys, runs[0], old, "--out", tmp_path / "a.png")["runs"])
    assert derived["unweighted/torques"] == pytest.approx(new["unweighted/torques"], rel=0.02)


def test_only_figures_from_one_test_stand_side_by_side(runs, tmp_path, capsys, monkeypatch):
    def changed(run, name, *changes):
        folder = shutil.copytree(run, tmp_path / name)
        load_config(folder / "config.yaml", *changes).write(folder / "config.yaml")
        with SummaryWriter(str(folder / "tensorboard")) as board:
            board.add_scalar("evaluation/unweighted/power", 60, 1)
        return folder

    def rows(*folders):
        result = compare(capsys, *folders, "--out", tmp_path / "a.png")
        return set(result["runs"][1]["final"]), result["unlike_tests"]

    monkeypatch.setattr(figures, "curves_figure", lambda *_: b"")
    shown, causes = rows(*runs)
    assert "reward" not in shown and "gait_match" in shown and causes == ["env.rewards.weights.torques"]
    bare, same_test = {"env": {"randomization": None}}, {"evaluation": {"env": {"randomization": None}}}
    shown, causes = rows(changed(runs[0], "a"), changed(runs[0], "b", bare))
    assert not shown and "env.randomization.payload_kg" in causes
    shown, _ = rows(changed(runs[0], "c", same_test), changed(runs[0], "d", bare, same_test))
    assert shown == {"evaluation/unweighted/power"}


def test_a_sweeps_seeds_are_grouped_tested_and_tabled(runs, tmp_path, capsys):
    for group, source, seeds in (("light", runs[0], range(4)), ("=heavy_1", runs[1], [0])):
        blind = {
            "env": {"policy": {"observation": {"terms": {"joint_vel": None} if group == "light" else {}}}}
        }
        for seed in seeds:
            folder = shutil.copytree(source, tmp_path / "sweep" / group / f"seed{seed}")
            load_config(folder / "config.yaml", {"seed": seed}, blind).write(folder / "config.yaml")
            Member(config={}, finished=seed < 3).write(folder / "sweep.yaml")
    (tmp_path / "mine.py").write_text(
        "def test(bundle): return {'Mine (m)': int(bundle.path.parent.name[-1]) ** 2}"
    )
    out, twice = tmp_path / "out", tmp_path / "sweep/light/seed1"
    assert (
        main(["compare", str(tmp_path / "sweep"), str(twice), f"--test={tmp_path}/mine.py", f"--out={out}"])
        == 0
    )
    printed, said = capsys.readouterr()
    assert "1.7 ± 5.2" in printed and "1 of 5 runs have not finished" in said
    assert "joint_vel" in printed and "gravity" not in printed  # Only the term in which they differ.
    _, heavy, light = csv.reader((out / "scores.csv").read_text().splitlines())
    assert heavy == ["'=heavy_1", "Mine (m)", "1", "0.0", "", ""]
    # Of 0, 1 and 4, by hand and with t from a table.
    assert [*map(float, light[2:])] == pytest.approx([3, 5 / 3, 2.0817, 4.303 * 2.0817 / 3**0.5], rel=1e-3)
    assert r"light & 3 & 1.7 $\pm$ 5.2 \\" in (out / "scores.tex").read_text()
    assert r"| =heavy\_1 | 1 | 0 |" in (out / "scores.md").read_text()
    assert all((out / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in ("curves", "scores"))


def test_names_stay_text_and_a_missing_seed_shows():
    rows = [tables.Row("[a]|<b>_50% & \\x $^$", 2, {"f": Spread.of([1.0, None])})]
    assert r"{[}a]$|$$<$b$>$\_50\% \& \textbackslash{}x \$\textasciicircum{}\$ & 2 & 1 (n=1)" in tables.latex(
        rows
    )
    assert r"| \[a\]\|\<b\>\_50% \& \\x \$^\$ | 2 |" in tables.markdown(rows)


def test_a_band_goes_as_far_as_the_shortest_run():
    x, mean, std = figures.band([np.array([[0, 2, 4, 6], [0, 2, 4, 6.0]]), np.array([[1, 3], [3, 5.0]])])
    assert (x.tolist(), mean.tolist()) == ([1, 3], [2, 4]) and std == pytest.approx([2**0.5] * 2)


def test_in_the_common_test_a_robot_that_falls_misses_its_whole_command(tmp_path):
    scores = common_test(Bundle.load(make_bundle(tmp_path, kp=1, kd=0.1)))
    assert (scores["Falls (%)"], scores["Power (W)"], scores["Speed error, disturbed (m/s)"]) == (
        100,
        None,
        0.5,
    )


def test_a_folder_that_is_no_run_is_refused(runs, capsys):
    assert main(["compare", str(runs[0] / "bundle")]) == 2 and "no checkpoint.pt" in capsys.readouterr().err

"""`go2 compare`."""

import json
import shutil

import pytest
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from go2_policy.cli.main import main
from go2_training.config import load_config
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
    assert main(["compare", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_terms_are_compared_without_their_weights(runs, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "compare.png").write_text("mine")
    result = compare(capsys, *runs)
    light, heavy = (run["final"]["unweighted/torques"] for run in result["runs"])
    assert light == pytest.approx(heavy) and 1 < light < 12 * 45**2
    assert curve(runs[1], "terms/torques")[0] == pytest.approx(10 * curve(runs[0], "terms/torques")[0])
    assert result["config_differences"] == {"env.rewards.weights.torques": [-0.001, -0.01]}
    assert Image.open(result["plot"]).width > 1000 and (tmp_path / "compare.png").read_text() == "mine"
    assert main(["compare", *map(str, runs)]) == 0 and "[b]" in capsys.readouterr().out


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

    monkeypatch.setattr("go2_training.progress.compare.plot", lambda runs: b"")
    shown, causes = rows(*runs)
    assert "reward" not in shown and "gait_match" in shown and causes == ["env.rewards.weights.torques"]
    bare, same_test = {"env": {"randomization": None}}, {"evaluation": {"env": {"randomization": None}}}
    shown, causes = rows(changed(runs[0], "a"), changed(runs[0], "b", bare))
    assert not shown and "env.randomization.payload_kg" in causes
    shown, _ = rows(changed(runs[0], "c", same_test), changed(runs[0], "d", bare, same_test))
    assert shown == {"evaluation/unweighted/power"}


def test_a_folder_that_is_no_run_is_refused(runs, capsys):
    assert main(["compare", str(runs[0] / "bundle")]) == 2 and "no checkpoint.pt" in capsys.readouterr().err

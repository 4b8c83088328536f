"""Each command that writes a folder is killed at each step, and runs out of disk at each write."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
pytest.importorskip("mjbatch")

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.robot.dynamics import Dynamics
from go2_training.learn.checkpoint import load_checkpoint
from support import foreign, logs

TESTS = Path(__file__).parents[1]
MINE = {"notes.txt": b"mine", "videos of mine/policy.onnx": b"mine too"}


def contents(folder):
    return {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def attempts(tmp_path, folder, load, *words):
    """Checks what every attempt left in `folder`, which is under tmp_path/root. Gives each one's root."""
    root, results = tmp_path / "root", tmp_path / "results"
    for name, data in MINE.items():
        (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
        (root / folder / name).write_bytes(data)
    subprocess.run(
        [sys.executable, "-m", "support.interruptions", root, results, *words], cwd=TESTS, check=True
    )
    old, new = contents(results / "before" / folder), contents(results / "whole" / folder)
    status, said = json.loads((results / "whole.json").read_text())
    assert status == 0, said

    def changed(files):
        return {name for name in {*files, *old} if files.get(name) != old.get(name)}

    assert len(changed(new)) > 1 and not changed(new) & set(MINE)
    outcomes = {path.stem: json.loads(path.read_text()) for path in results.glob("*-*.json")}
    kills = [changed(contents(results / name / folder)) for name in outcomes if name.startswith("kill")]
    assert set() in kills and changed(new) in kills and "fill_disk-2" in outcomes
    for name, (status, said) in outcomes.items():
        left = changed(contents(results / name / folder))
        assert left in (set(), changed(new)), name
        # Only a kill within a single file's write leaves its draft, which the next write clears.
        drafts = list((results / name).rglob(".*"))
        assert not drafts or (name.startswith("kill") and words[0] == "train"), name
        if left:
            load(results / name / folder)
        if name.startswith("fill_disk"):
            assert status == 2 and "Traceback" not in said and "File too large" in said.splitlines()[-1], said
    return [results / name for name in outcomes]


def test_excite(tmp_path):
    attempts(tmp_path, "out", Bundle.load, "excite", "--out", tmp_path / "root/out")


def test_import_over_another_policy(tmp_path):
    shutil.copytree(TESTS / "formats/v1/run/bundle", tmp_path / "root/out")
    network = foreign.save_onnx(tmp_path / "net.onnx", 48)
    words = "import", network, "--preset", "legged_gym", "--out", tmp_path / "root/out", "--force"
    attempts(tmp_path, "out", Bundle.load, *words)


@pytest.mark.slow
def test_fit(tmp_path):
    log = logs.write_csv(tmp_path / "walk.csv", logs.simulate(logs.walker(), 5, delay_ms=8))
    words = "fit", log, "--out", tmp_path / "root/out"
    attempts(tmp_path, "out", lambda out: Dynamics.read(out / "dynamics.yaml"), *words)


@pytest.mark.slow
def test_train(tmp_path):
    run = shutil.copytree(TESTS / "formats/v1/run", tmp_path / "root/run")
    for root in attempts(
        tmp_path, "run/bundle", Bundle.load, "train", "--out", run, "--resume", "--iterations=3"
    ):
        assert load_checkpoint(root / "run", "cpu")["ppo"]["iteration"] in (2, 3)


def test_resuming_a_finished_run_keeps_its_verdict_and_the_users_files(tmp_path):
    run = shutil.copytree(TESTS / "formats/v1/run", tmp_path / "run")
    for name in ("verdict.yaml", "notes.txt"):
        (run / "bundle" / name).write_text("mine")
    assert main(["train", "--out", str(run), "--resume"]) == 0
    assert (run / "bundle/verdict.yaml").read_text() == (run / "bundle/notes.txt").read_text() == "mine"

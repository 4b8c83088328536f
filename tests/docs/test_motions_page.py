"""docs/motions.md against the product."""

import re
import shlex
from pathlib import Path

from go2_policy.cli.main import main
from go2_policy.motion.files import load_clip, shipped_clips

PAGE = (Path(__file__).parents[2] / "docs" / "motions.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def test_it_names_every_shipped_clip():
    assert all(f"`{name}`" in PAGE for name in shipped_clips())


def test_its_keyframes_go_through_its_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("paw.yaml").write_text(blocks("yaml")[0])
    for line in blocks("sh")[1].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    assert load_clip("left.json").frames(100).contact.tolist() == [1, 0, 1, 1]
    assert Path("left.gif").read_bytes().startswith(b"GIF")


def test_its_python_runs():
    names = {}
    exec(blocks("python")[0], names)
    assert names["future"].q.shape == (8, 3, 12)

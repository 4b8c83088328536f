"""The manual against the product."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from go2_policy.cli.main import COMMANDS
from go2_training.cli.train import resolve
from go2_training.config import flatten, load_config

ROOT = Path(__file__).parents[2]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("models/*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    assert set(re.findall(r"(?:`|^)go2 ([a-z]+)", page.read_text(), re.MULTILINE)) <= set(COMMANDS)


def test_the_training_commands_and_config_that_it_shows_are_accepted(tmp_path):
    shown = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", " ")
    lines = [
        line
        for line in shown.splitlines()
        if line.startswith("go2 train") and not re.search("--dynamics|examples/|my_skill/", line)
    ]
    assert len(lines) >= 3
    for line in lines:
        resolve(shlex.split(line, comments=True)[2:])
    (tmp_path / "mine.yaml").write_text(blocks(ROOT / "docs/training.md", "yaml")[0])
    assert resolve([str(tmp_path / "mine.yaml"), "--out=x"])[1].env.randomization.payload_kg == (2, 4)


def test_the_python_example_runs():
    names = {}
    exec(blocks(ROOT / "docs/formats.md", "python")[0], names)
    assert names["out"].kp.tolist() == [30] * 12


def test_the_program_of_the_python_page_walks(capsys):
    exec(blocks(ROOT / "docs/python.md", "python")[0], {})
    assert float(re.search(r"x_m=([\d.]+)", capsys.readouterr().out)[1]) > 0.2


def test_the_page_of_terms_is_what_the_code_says():
    assert (
        runpy.run_path(str(ROOT / "scripts/write_terms.py"))["page"]() == (ROOT / "docs/terms.md").read_text()
    )


def test_the_glossary_maps_to_keys_that_exist():
    keys = flatten(load_config().model_dump())
    ours = re.findall(r"^\|[^|]*\|(.*)", (ROOT / "docs/glossary.md").read_text(), re.MULTILINE)
    named = re.findall(r"`((?:env|ppo|network)\.[\w.]+)`", " ".join(ours))
    assert (
        len(named) > 20 and [x for x in named if not any(f"{key}.".startswith(f"{x}.") for key in keys)] == []
    )

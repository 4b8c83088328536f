"""The order of the observation in a project's own Python, which its config leaves out. It is only parsed."""

from __future__ import annotations

import ast
import re
import warnings
from pathlib import Path
from typing import Iterable

from go2_policy.files import MAX_YAML_BYTES, read_bytes
from go2_tools.importers.source import TODO, Import

_WORDS = re.compile(
    "(?P<lin_vel>lin_?vel|base_vel)|(?P<ang_vel>omega|ang_?vel|gyro)|(?P<gravity>grav)"
    "|(?P<commands>cmd|command)|(?P<joint_vel>dq|dof_vel|joint_vel)"
    "|(?P<joint_pos>qj|dof_pos|joint_pos|joint_angle)|(?P<last_action>action|last_act)"
)
_OWN_FACTOR = re.compile(r"^-|[*/] ?-?\d|^[\d.]+ ?\*")  # A sign or a scale that no config has.
_OBSERVATION = re.compile(r"(self\.)?(obs|obs_buf|state)")


def parse(path: Path) -> tuple[str, ast.Module]:
    """Empty for a file that is not Python 3."""
    code = read_bytes(path, MAX_YAML_BYTES).decode(errors="replace").lstrip("\ufeff")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return code, ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return "", ast.parse("")


def term_of(expression: str) -> str:
    found = None if _OWN_FACTOR.search(expression) else _WORDS.search(expression)
    return str(found.lastgroup) if found else f"{TODO} {expression:.40}"


def observations(path: Path) -> list[list[str]]:
    """The expressions of each observation that a script joins from a list, or fills slice by slice."""
    code, tree = parse(path)
    joined, filled = [], []

    def text(node: ast.expr) -> str:
        return " ".join(str(ast.get_source_segment(code, node)).split())

    for node in sorted((x for x in ast.walk(tree) if isinstance(x, ast.Assign)), key=lambda x: x.lineno):
        target, value = node.targets[0], node.value
        whole = target.value if isinstance(target, ast.Subscript) else target
        if not _OBSERVATION.fullmatch(getattr(whole, "id", None) or getattr(whole, "attr", "")):
            continue
        if whole is not target:
            filled.append(text(value))
        elif isinstance(value, ast.Call) and value.args and isinstance(value.args[0], (ast.List, ast.Tuple)):
            joined.append(list(map(text, value.args[0].elts)))
    return [each for each in (*joined, filled) if len(each) > 3]


def mixes_joints(path: Path) -> bool:
    """Whether a script has a list that sorts joints by part, as Isaac Lab does, and not by leg."""
    for node in (x for x in ast.walk(parse(path)[1]) if isinstance(x, (ast.List, ast.Tuple))):
        items = [getattr(x, "value", None) for x in node.elts]
        numbers = len(items) == 12 and all(number in items for number in range(12))
        if numbers and any((x - place) % 3 for place, x in enumerate(items) if isinstance(x, int)):
            return True
        if len(items) == 12 and all("hip" in str(x) for x in items[:4]):
            return True
    return False


def confirm_order(source: Import, scripts: Iterable[Path]) -> list[Path]:
    """The scripts with the terms that a reader took for granted. If others differ, they become a question."""
    terms = source.spec["observation"]["terms"]
    ours = [term["name"] for term in terms]
    found = [(x, list(map(term_of, each))) for x in sorted(scripts) for each in observations(x)]
    found = [pair for pair in found if "policy_path" in parse(pair[0])[0]] or found  # They read the config.
    # A fork may keep the stock script, which is a humanoid's and ends with a clock, beside its own.
    found = [pair for pair in found if "go2" in pair[0].name.lower()] or found
    found = [pair for pair in found if len(pair[1]) == len(ours)] or found
    if other := next((pair for pair in found if pair[1][: len(ours)] != ours), None):
        listed = ", ".join(name.replace(f"{TODO} ", "") for name in other[1])
        source.ask("observation.terms", terms, f"{other[0].name} observes {listed}")
        return []
    source.notes.append(
        f"the terms are in the same order in {found[0][0].name}"
        if found
        else "the order of the terms is the stock one, which the files do not record"
    )
    return [path for path, _ in found]

"""Nothing in a policy's files is passed over: not a key that is unknown, and not a second opinion."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, Iterator, Mapping, Sequence

import numpy as np
from pydantic import model_validator

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import full_name
from go2_policy.schema import Schema
from go2_tools.importers.source import TODO, Import

# In any project, these shape a policy while it learns, or show it.
_TRAINING = (
    r".*(reward|terminat|curricul|random|noise|debug|render|video|viewer|visualiz|record|seed).* log_.*"
)
_SWITCH = re.compile(r"(use|enable|add|observe)_.*|.*_enabled")
_SHOWN = 5


def unread(
    path: Path, where: str, data: Mapping[Any, Any], fine: str = "", **only: Any
) -> dict[str, tuple[Path, Any]]:
    """For `Import.unread`: the keys of a section that nothing accounts for.

    `fine` has a pattern for each key that is used or harmless, and `only` the one harmless value of others.
    A key with no value, and a feature that is switched off, are harmless.
    """
    patterns, left = f"{fine} {_TRAINING}".split(), {}
    for key, value in data.items():
        empty = value in (None, "", [], {}) or (value is False and _SWITCH.fullmatch(str(key)))
        listed = any(re.fullmatch(pattern, str(key)) for pattern in patterns)
        if value != only[key] if key in only else not (empty or listed):
            left[f"{where}.{key}".lstrip(".")] = path, value
    return left


class Foreign(Schema):
    """Part of another project's file. Its fields are used, and `harmless` has patterns for other keys."""

    harmless: ClassVar[str] = ""
    model_config = {"extra": "allow", "protected_namespaces": ()}

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        return data

    def unread(self, path: Path, where: str = "") -> dict[str, tuple[Path, Any]]:
        left = unread(path, where, self.model_extra or {}, self.harmless)
        for name, value in vars(self).items():
            parts = {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
            for key, part in parts.items():
                if isinstance(part, Foreign):
                    left.update(part.unread(path, f"{where}.{key}"))
        return left


def _differ(one: Any, other: Any) -> bool:
    """Exports round to three digits."""
    lists = [np.ravel(np.array(x, float)) for x in (one, other)]
    fit = len(lists[0]) == len(lists[1]) or 1 in map(len, lists)
    return not (fit and np.allclose(lists[0], lists[1], rtol=5e-3, atol=1e-3))


def _differences(one: dict[str, Any], other: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """The key of a description, what differs, and both values."""
    names = [list(map(full_name, spec["joint_names"])) for spec in (one, other)]
    if names[0] != names[1]:
        yield "joint_names", "the joint order", *(" ".join(x).replace("_joint", "") for x in names)
    for key in ("default_pose", "kp", "kd", "action_scale"):
        if key in one and key in other:
            ours, theirs = (dict(zip(x, np.resize(spec[key], 12))) for x, spec in zip(names, (one, other)))
            for joint in (x for x in ours if x in theirs and _differ(ours[x], theirs[x])):
                yield key, f"{key} of {joint}", f"{ours[joint]:g}", f"{theirs[joint]:g}"
    if one.get("dt") and other.get("dt") and _differ(1 / one["dt"], 1 / other["dt"]):
        yield "dt", "dt", f"{one['dt']:g}", f"{other['dt']:g}"
    terms = [spec.get("observation", {}).get("terms", ()) for spec in (one, other)]
    pairs = [(a, b) for a, b in zip(*terms) if TODO not in a["name"] + b["name"]]
    if all(terms) and (len(terms[0]) != len(terms[1]) or any(a["name"] != b["name"] for a, b in pairs)):
        listed = (" ".join(term["name"].split()[-1] for term in each) for each in terms)
        yield "observation.terms", "the observation", *listed
    for a, b in pairs:
        for key in ("scale", "clip", "history"):
            if a.get(key) and b.get(key) and _differ(a[key], b[key]):
                shown = (list(dict.fromkeys(np.ravel(term[key]).tolist())) for term in (a, b))
                yield "observation.terms", f"the {key} of {a['name']}", *shown


def compare(source: Import, name: str, witness: Import, witness_name: str) -> None:
    """Hold what one file says against what another does. Neither counts for what it leaves unknown."""
    specs = [
        {key: value for key, value in x.spec.items() if key not in x.unknown or key == "joint_names"}
        for x in (source, witness)
    ]
    for key, what, ours, theirs in _differences(*specs):
        if "joint_names" not in (*source.unknown, *witness.unknown) or key != "joint_names":
            source.disputed.setdefault(key, f"{what} is {ours} in {name}, and {theirs} in {witness_name}")
    source.unread.update(witness.unread)


def settle(source: Import, ignore: Sequence[str]) -> None:
    """Refuse a policy with a key that is unread and not to be ignored, or a value in dispute."""
    for pattern in ignore:
        if not (keys := [key for key in source.unread if fnmatchcase(key, pattern)]):
            raise Go2Error(f"--ignore {pattern}: the files have no such setting that is unknown")
        source.notes.append(f"ignored as asked: {', '.join(keys)}")
        source.unread = {key: value for key, value in source.unread.items() if key not in keys}
    if source.unread:
        path = next(iter(source.unread.values()))[0]
        found = [f"{key}: {value!r:.40}" for key, (file, value) in source.unread.items() if file == path]
        more = f", and {len(found) - _SHOWN} more" * (len(found) > _SHOWN)
        raise Go2Error(
            f"{path} has settings that are unknown or unusual in {source.format}, and may change how the "
            f"robot moves ({'; '.join(found[:_SHOWN])}{more}): if one does, express it with --description "
            "FILE; then name each after --ignore"
        )
    if source.disputed:
        raise Go2Error(
            f"the files disagree: {'; '.join(source.disputed.values())}. Correct the one that training did "
            f"not use, or give {', '.join(source.disputed)} in a --description FILE"
        )

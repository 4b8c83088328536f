"""What every reader returns, and what they share."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping, Sequence

from go2_policy.errors import Go2Error, known
from go2_policy.files import MAX_YAML_BYTES, parse_yaml, read_bytes
from go2_policy.robot.joints import JOINT_NAMES

_LEGS, _PARTS = ("FL", "FR", "RL", "RR"), ("hip", "thigh", "calf")
GYM_JOINTS = tuple(f"{leg}_{part}_joint" for leg in _LEGS for part in _PARTS)
ISAAC_LAB_JOINTS = tuple(f"{leg}_{part}_joint" for part in _PARTS for leg in _LEGS)

TODO = "TODO"
"""Begins each value that the user must fill in."""

STAND_BELOW = 0.1
"""The command under which unitree_rl_mjlab's phase is zero."""

_PYTHON_NAME = re.compile(rb"!!python/name:([\w.%]+)\s+''")
_PYTHON_TAG = re.compile(rb"!!python/[\w/:.]+")
_ROBOT_NAME = re.compile(
    r"(?<![a-z0-9])(go[12]w?|a[12]|b[12]w?|[ghr]1|aliengo|laikago|anymal|spot|lite3)(?![a-z0-9])"
)


@dataclass
class Import:
    """A policy as its own project describes it.

    Attributes:
        format: The project's name.
        spec: A `PolicySpec`, not yet validated.
        network: The network's file, if the description names one.
        adaptation: A second network, whose output is appended to the first one's input.
        notes: What was made of anything that the files say only indirectly.
        unknown: The keys of a description that the user must give, each with its usual value or a hint.
        reasons: Why, for those of them where the files say something else than nothing.
        unread: The keys that nothing accounts for, each with its file and value.
        disputed: The keys of a description on which two files disagree, each with what they say.
        activation: Between the layers, if the network is a checkpoint.
    """

    format: str
    spec: dict[str, Any]
    network: Path | None
    adaptation: Path | None = None
    notes: list[str] = field(default_factory=list)
    unknown: dict[str, Any] = field(default_factory=dict)
    activation: str | None = None
    unread: dict[str, tuple[Path, Any]] = field(default_factory=dict)
    disputed: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def ask(self, key: str, usual: Any, reason: str) -> None:
        self.unknown.setdefault(key, usual)
        self.reasons.setdefault(key, reason)


def read_foreign_yaml(path: Path) -> Any:
    """Without Python's tags, which no safe loader builds: a tuple becomes a list, and a function its name."""
    text = _PYTHON_NAME.sub(rb"\1", read_bytes(path, MAX_YAML_BYTES))
    return parse_yaml(_PYTHON_TAG.sub(b"", text), str(path))


def require_go2(robot: str, path: Path) -> None:
    if robot.lower() != "go2":
        raise Go2Error(f"{path} is a policy for the robot {robot!r}: only a Go2's can be imported")


def unknown_robot(path: Path, *evidence: str) -> dict[str, Any]:
    """For `Import.unknown`, from the names of a run's assets and folders. Refuses another robot's."""
    for text in evidence:
        # An asset may lie in a folder of another name, so the last counts.
        if names := _ROBOT_NAME.findall(re.sub("go2[-_](stack|ws|rl_gym)", "", text.lower())):
            require_go2(names[-1], path)
            return {}
    return {"robot": "go2"}


def robot_folders(path: Path) -> list[str]:
    """Those above a file that are named for a robot, the nearest first. Only a close one may say more."""
    above = [part.lower() for part in path.resolve().parts[-2:-7:-1]]
    close = [part for part in above[:3] if _ROBOT_NAME.findall(part) == ["go2"]]
    return [*filter(_ROBOT_NAME.fullmatch, above), *close]


def require_twelve(joints: Any, path: Path) -> None:
    """`joints` is a count or a list. Call this first, as it explains every other mismatch."""
    count = len(joints) if isinstance(joints, list) else joints
    if isinstance(count, int) and count != 12:
        raise Go2Error(f"{path} is a policy for another robot: it has {count} joints and a Go2 has 12")


def joints_of_motors(motors: Sequence[int], key: str, path: Path) -> list[str]:
    """Joint names, from the SDK's motor number of each of the policy's joints."""
    missing = sorted(set(range(12)) - set(motors))
    if missing or len(motors) != 12:
        lacks = f"; it lacks {missing[0]} ({JOINT_NAMES[missing[0]]})" if missing else ""
        raise Go2Error(f"{path}: {key} must hold each of 0 to 11 once{lacks}")
    return [JOINT_NAMES[motor] for motor in motors]


def look_up_term(name: str, terms: Mapping[str, Any], path: Path) -> Any:
    try:
        return terms[known("observation term", name, terms)]
    except Go2Error as error:
        raise Go2Error(f"{path}: {error}") from None


def oldest_first(frames: int) -> list[int]:
    return list(range(frames - 1, -1, -1))

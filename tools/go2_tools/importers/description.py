"""A bare network described by a preset, by a short YAML file, or by both."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Literal, Optional

import yaml

from go2_policy.errors import Go2Error, known
from go2_policy.files import read_yaml
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.robot.joints import sdk_indices
from go2_policy.schema import Schema
from go2_tools.importers.source import GYM_JOINTS, ISAAC_LAB_JOINTS, TODO, Import, require_go2

_TERMS = ("lin_vel", "ang_vel", "gravity", "commands", "joint_pos", "joint_vel", "last_action")
_POSE = dict(zip(GYM_JOINTS, (0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1.0, -1.5, -0.1, 1.0, -1.5)))


def _stock(joints: tuple[str, ...], kp: float, scales: tuple[Any, ...]) -> dict[str, Any]:
    return {
        "joint_names": joints,
        "default_pose": [_POSE[joint] for joint in joints],
        "kp": kp,
        "kd": 0.5,
        "action_scale": 0.25,
        "observation": {"terms": [{"name": name, "scale": scale} for name, scale in zip(_TERMS, scales)]},
        "commands": {"ranges": dict.fromkeys(("vx", "vy", "yaw_rate"), (-1.0, 1.0))},
    }


PRESETS = {
    "legged_gym": _stock(GYM_JOINTS, 20.0, (2.0, 0.25, 1.0, (2.0, 2.0, 0.25), 1.0, 0.05, 1.0)),
    "isaac_lab": _stock(ISAAC_LAB_JOINTS, 25.0, (1.0,) * 7),
}


class Description(Schema):
    """The keys that a description has beside those of policy.yaml. `network` is relative to the file."""

    format_version: Literal[1] = 1
    network: Optional[str] = None
    preset: Optional[str] = None
    robot: Optional[str] = None
    activation: Optional[str] = None


REQUIRED = {"dt", "joint_names", "default_pose", "kp", "kd", "action_scale", "observation"}


def draft(source: Import) -> tuple[str, list[str]]:
    """A description with all that is known of `source`, and the places that the user must fill in."""
    known_keys = {
        "network": source.network and str(source.network.resolve()),
        "activation": source.activation,
    }
    data = {key: value for key, value in {**known_keys, **source.spec}.items() if value is not None}
    data = json.loads(json.dumps(data))
    for key in source.unknown:
        section, _, inner = key.rpartition(".")
        (data[section] if section else data)[inner] = f"{TODO}-{key}"
    lines, places = yaml.safe_dump(data, sort_keys=False, default_flow_style=False).splitlines(), []
    for key, usual in source.unknown.items():
        index = next(i for i, line in enumerate(lines) if line.endswith(f": {TODO}-{key}"))
        hint = usual if isinstance(usual, str) else json.dumps(usual)
        lines[index] = f"{lines[index].partition(':')[0]}: {TODO}  # {' '.join(hint.split())}"
        own = ", ".join(re.findall(f'"{TODO} (.*?)"', hint))
        reason = source.reasons.get(key) or (own and f"only the project's code defines {own}")
        places.append(f"{key} (line {index + 2}{reason and f': {reason}'})")
    return "\n".join(
        [f"# Replace each {TODO}. After it stands a hint, or the usual value.", *lines, ""]
    ), places


def from_preset(name: str, network: Path | None) -> Import:
    spec = dict(PRESETS[known("preset", name, PRESETS)])
    note = (
        f"the network says nothing of itself: every value is that of {name}'s stock Go2 task on flat ground"
    )
    return Import(f"preset {name}", spec, network, notes=[note], activation="elu")


def _reorder(spec: dict[str, Any], names: Any) -> None:
    """Keep each inherited value with its joint."""
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise Go2Error("joint_names: expected a list of twelve names")
    old = sdk_indices(spec["joint_names"])
    order = [old.index(slot) for slot in sdk_indices(names)]
    for key in ("default_pose", "kp", "kd", "action_scale"):
        if isinstance(spec.get(key), (list, tuple)):
            spec[key] = [spec[key][i] for i in order]


def describe(path: Path, source: Import | None) -> Import:
    """What the description at `path` says, laid over `source` or over the preset that it names."""
    data = read_yaml(path)
    if unfinished := [key for key, value in data.items() if key != "network" and f"'{TODO}" in repr(value)]:
        raise Go2Error(f"{path}: replace the {TODO} in {', '.join(unfinished)}")
    changes = {key: value for key, value in data.items() if key not in Description.model_fields}
    own = Description.parse({key: value for key, value in data.items() if key not in changes}, str(path))
    try:
        for key in changes:
            known("key", key, [*Description.model_fields, *PolicySpec.model_fields, "kp_boost"])
        if source and own.preset:
            raise Go2Error(f"it names a preset, but {source.format} already describes this policy")
        source = source or (from_preset(own.preset, None) if own.preset else Import("description", {}, None))
        if own.robot:
            require_go2(own.robot, path)
        if source.format == "description":
            source.unknown.setdefault("dt", 0.02)
        if "joint_names" not in (*source.spec, *changes, *source.unknown):
            raise Go2Error("joint_names: missing; list the joints in the network's order, or name a preset")
        if "joint_names" in source.spec and "joint_names" in changes:
            _reorder(source.spec, changes["joint_names"])
    except Go2Error as error:
        raise Go2Error(f"{path}: {error}") from None
    if source.spec and changes:
        source.notes.append(f"{path.name} overrides {', '.join(changes)}")
    for key, value in changes.items():
        inherited = source.spec.get(key)
        both_mappings = isinstance(value, dict) and isinstance(inherited, dict)
        source.spec[key] = {**source.spec[key], **value} if both_mappings else value
    given = {*data, *(f"{key}.{inner}" for key, x in changes.items() if isinstance(x, dict) for inner in x)}
    source.unknown = {key: usual for key, usual in source.unknown.items() if key not in given}
    source.disputed = {key: text for key, text in source.disputed.items() if key not in given}
    source.activation = own.activation or source.activation
    if own.network:
        source.network = path.parent / Path(own.network).expanduser()
    return source

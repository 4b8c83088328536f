"""The deploy.yaml of unitree_rl_lab and unitree_rl_mjlab."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Dict, Optional, Tuple

import numpy as np
from pydantic import Field, PositiveFloat, field_validator
from typing_extensions import Annotated

from go2_policy.errors import Go2Error
from go2_policy.files import MAX_YAML_BYTES, read_bytes
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.schema import Floats, PerJoint, Range
from go2_tools.importers.accounting import Foreign
from go2_tools.importers.env_yaml import read_agent
from go2_tools.importers.source import (
    GYM_JOINTS,
    STAND_BELOW,
    Import,
    joints_of_motors,
    look_up_term,
    oldest_first,
    require_twelve,
    robot_folders,
    unknown_robot,
)

_TERMS = {
    "base_lin_vel": "lin_vel",
    "base_ang_vel": "ang_vel",
    "projected_gravity": "gravity",
    "velocity_commands": "commands",
    "keyboard_velocity_commands": "commands",
    "joint_pos": "joint_pos",
    "joint_pos_rel": "joint_pos",
    "joint_vel_rel": "joint_vel",
    "last_action": "last_action",
    "gait_phase": "cycle_sin_cos",
}


_ROBOT_FOLDER = re.compile(r"/(?:deploy/robots|rsl_rl)/([^/]+)")
_ASSET = re.compile(rb"(?:usd_path|asset_path|spec_fn): (.*(?:\n +[^:\n]+\n)?)")


def _robot_assets(env_yaml: Path) -> list[str]:
    """The models that a run's config names."""
    text = read_bytes(env_yaml, MAX_YAML_BYTES) if env_yaml.is_file() else b""
    return [found.decode(errors="replace") for found in _ASSET.findall(text)]


class _Joints(Foreign):
    """The ids say all that the names do."""

    harmless = "name .*_(names|ids) preserve_order"
    joint_ids: Optional[Tuple[Annotated[int, Field(ge=0, lt=12)], ...]] = None

    @field_validator("joint_ids", mode="before")
    @classmethod
    def _whole_slice_is_all(cls, ids: Any) -> Any:
        return None if ids == [None] * 3 else ids


class _Action(_Joints):
    scale: Optional[PerJoint] = None
    offset: Optional[PerJoint] = None
    clip: Optional[Annotated[Tuple[Range, ...], Field(min_length=12, max_length=12)]] = None


class _Params(Foreign):
    harmless = "(action|command)_name"
    period: Optional[PositiveFloat] = None
    asset_cfg: Optional[_Joints] = None


class _Term(Foreign):
    params: Optional[_Params] = None
    clip: Optional[Range] = None
    scale: Optional[Floats] = None
    history_length: Annotated[int, Field(ge=0, le=MAX_AGE_STEPS)] = 1


class _Ranges(Foreign):
    harmless = "heading"
    lin_vel_x: Range
    lin_vel_y: Range
    ang_vel_z: Range


class _Velocity(Foreign):
    ranges: _Ranges


class _Commands(Foreign):
    base_velocity: _Velocity


class _Switches(Foreign):
    """These stand among the observation terms."""

    scale_first: bool = False
    use_gym_history: bool = False


class _Deploy(Foreign):
    harmless = "robot"
    joint_ids_map: Tuple[int, ...]
    step_dt: float
    stiffness: PerJoint
    damping: PerJoint
    default_joint_pos: PerJoint
    commands: _Commands
    actions: Dict[str, _Action]
    observations: Dict[str, Any]


def _position_action(config: _Deploy, path: Path) -> _Action:
    if list(config.actions) != ["JointPositionAction"]:
        raise Go2Error(f"{path}: actions are {list(config.actions)}; a bundle runs JointPositionAction alone")
    action = config.actions["JointPositionAction"]
    if action.joint_ids not in (None, tuple(range(12))):
        raise Go2Error(f"{path}: the action's joint_ids must be null or 0 to 11 in order")
    return action


def _add_terms(source: Import, config: _Deploy, path: Path) -> None:
    spec, entries = source.spec, config.observations
    if list(entries) == ["obs"] and isinstance(entries["obs"], dict):
        entries = entries["obs"]
    switches, terms = _Switches.parse(entries, f"{path}: observations"), []
    for name, entry in entries.items():
        if name in _Switches.model_fields:
            continue
        term: dict[str, Any] = {"name": look_up_term(name, _TERMS, path)}
        given = _Term.parse(entry, f"{path}: observations.{name}")
        source.unread.update(given.unread(path, f"observations.{name}"))
        params, scale = given.params or _Params(), given.scale or (1.0,)
        term.update(scale=scale, clip=given.clip, history=oldest_first(given.history_length or 1))
        if given.clip and switches.scale_first:
            if len(set(scale)) > 1 or scale[0] <= 0:
                raise Go2Error(f"{path}: with scale_first, the clipped term {name} needs one positive scale")
            term["clip"] = [bound / scale[0] for bound in given.clip]
        joints = list((params.asset_cfg or _Joints()).joint_ids or range(12))
        if name.startswith("joint_") and joints != list(range(12)):
            term["fields"] = [spec["joint_names"][i] for i in joints]
        if term["name"] == "joint_pos":  # A bundle measures angles from the action's offset.
            zero = np.array(config.default_joint_pos) * (name == "joint_pos_rel")
            term["center"] = (zero - spec["default_pose"])[joints].tolist()
            if term["clip"] and any(term["center"]):
                if min(-term["clip"][0], term["clip"][1]) < 2 * np.pi:
                    raise Go2Error(f"{path}: {name} is clipped, and not measured from the action's offset")
                term["clip"] = None
        if name == "gait_phase":
            if not params.period:
                raise Go2Error(f"{path}: observations.gait_phase: params.period: missing")
            spec["commands"]["defaults"] = {"frequency": 1 / params.period}
        terms.append(term)
    spec["observation"] = {
        "terms": terms,
        "history": oldest_first(max((len(term["history"]) for term in terms), default=1)),
        "layout": "frame" if switches.use_gym_history else "term",
        "fill": "first",
    }


def read(path: Path, data: dict[str, Any], network: Path | None, of_mjlab: bool) -> Import:
    require_twelve(data.get("joint_ids_map"), path)
    # Only `go2 export` names the robot here. A run's config may, or its folder, or the deployment code's.
    folders = *_ROBOT_FOLDER.findall(path.resolve().as_posix()), *robot_folders(path)
    unknown = unknown_robot(
        path, str(data.get("robot")), *_robot_assets(path.with_name("env.yaml")), *folders
    )
    config = _Deploy.parse(data, str(path))
    names = joints_of_motors(config.joint_ids_map, "joint_ids_map", path)
    action, ranges = _position_action(config, path), config.commands.base_velocity.ranges
    spec: dict[str, Any] = {
        "dt": config.step_dt,
        "joint_names": names,
        "default_pose": action.offset or (0.0,) * 12,
        # Unlike the file's other lists, the gains are in the SDK's order.
        "kp": [config.stiffness[motor] for motor in config.joint_ids_map],
        "kd": [config.damping[motor] for motor in config.joint_ids_map],
        "action_scale": action.scale or 1.0,
        "target_clip": action.clip,
        "commands": {
            "ranges": {"vx": ranges.lin_vel_x, "vy": ranges.lin_vel_y, "yaw_rate": ranges.ang_vel_z}
        },
    }
    source = Import("unitree deploy.yaml", spec, None, unknown=unknown, unread=config.unread(path))
    _add_terms(source, config, path)
    source.network = network or path.resolve().parent.parent / "exported" / "policy.onnx"
    # The file is the same whether or not the phase is zeroed. PhysX never lists joints leg by leg.
    if "defaults" in spec["commands"] and (of_mjlab or tuple(names) == GYM_JOINTS):
        spec["gait"] = {"stand_below": STAND_BELOW}
        source.notes.append(f"gait_phase is zero under commands of {STAND_BELOW}, as in unitree_rl_mjlab")
    elif "defaults" in spec["commands"]:
        source.notes.append("gait_phase runs on at a standstill; if training zeroed it, set gait.stand_below")
    read_agent(source, path)
    return source

"""rl_sar's config.yaml, and the older form of it that quadruped_ros2_control kept."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, Optional, Sequence, Tuple

from pydantic import PositiveFloat, PositiveInt

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.schema import Floats, PerJoint
from go2_tools.importers.accounting import Foreign, unread
from go2_tools.importers.source import (
    Import,
    joints_of_motors,
    look_up_term,
    require_go2,
    require_twelve,
)

# base.yaml also sets up the program around the policy. A key without such a word is about that.
_OF_THE_PROGRAM = "(?!.*(action|obs|history|scale|clip|limit|offset|sign|filter|smooth|delay|wheel)).*"


class _Shared(Foreign):
    # Standing up and standing still are the controller's affair, and its torque limits change no command.
    harmless = """num_of_dofs framework rows cols fixed_k[pd] torque_limits joint_controller_names
        hold_zero_command stand_command_threshold"""
    model_name: str
    num_observations: int
    observations: Tuple[str, ...]
    observations_history: Optional[Tuple[int, ...]] = None
    clip_obs: float
    clip_actions_lower: Optional[Floats] = None
    clip_actions_upper: Optional[Floats] = None
    rl_kp: PerJoint
    rl_kd: PerJoint
    action_scale: PerJoint
    # Only a term that is observed needs its scale.
    lin_vel_scale: Optional[float] = None
    ang_vel_scale: Optional[float] = None
    dof_pos_scale: Optional[float] = None
    dof_vel_scale: Optional[float] = None
    decimation: PositiveInt


class _Current(_Shared):
    dt: PositiveFloat
    observations_history_priority: Literal["time", "term"] = "time"
    commands_scale: Floats
    default_dof_pos: PerJoint
    joint_mapping: Tuple[int, ...]
    joint_pos_limit_lower: Optional[PerJoint] = None
    joint_pos_limit_upper: Optional[PerJoint] = None


class _Older(_Shared):
    lin_vel_scale: float
    ang_vel_scale: float
    commands_scale: Optional[Floats] = None
    hip_scale_reduction: float
    hip_scale_reduction_indices: Tuple[int, ...]


class _Controller(Foreign):
    """The ros2_control parameters, which hold what the older form leaves out."""

    update_rate: PositiveFloat
    robot_pkg: str = "go2_description"
    model_folder: str = ""
    joints: Tuple[str, ...]
    stand_pos: PerJoint = (0.0, 0.67, -1.3) * 4  # The controller's own default.


def _spec(
    config: _Shared, path: Path, commands_scale: Sequence[float], action_factor: Sequence[float] = (1.0,) * 12
) -> dict[str, Any]:
    known_terms = {
        "lin_vel": ({"name": "lin_vel", "scale": config.lin_vel_scale}, 3),
        "ang_vel": ({"name": "ang_vel", "scale": config.ang_vel_scale}, 3),
        "gravity_vec": ({"name": "gravity"}, 3),
        "commands": ({"name": "commands", "scale": commands_scale}, 3),
        "dof_pos": ({"name": "joint_pos", "scale": config.dof_pos_scale}, 12),
        "dof_vel": ({"name": "joint_vel", "scale": config.dof_vel_scale}, 12),
        "actions": ({"name": "last_action", "scale": action_factor}, 12),
    }
    terms = [look_up_term(name, known_terms, path) for name in config.observations]
    for name, (term, _) in zip(config.observations, terms):
        if term.get("scale", 1) is None:
            raise Go2Error(f"{path}: {name}_scale: missing")
    size = sum(size for _, size in terms)
    if config.num_observations not in (size, size * len(config.observations_history or ())):
        raise Go2Error(f"{path}: num_observations is {config.num_observations}, but the terms give {size}")
    spec = {
        "kp": config.rl_kp,
        "kd": config.rl_kd,
        "action_scale": [scale * factor for scale, factor in zip(config.action_scale, action_factor)],
        "observation": {"terms": [term for term, _ in terms], "clip": config.clip_obs},
    }
    if config.clip_actions_lower and config.clip_actions_upper:
        if len(set(config.clip_actions_lower)) > 1 or len(set(config.clip_actions_upper)) > 1:
            raise Go2Error(f"{path}: clip_actions_lower and _upper differ by joint; a bundle has one range")
        spec["action_clip"] = (config.clip_actions_lower[0], config.clip_actions_upper[0])
    return spec


def read_current(path: Path, data: dict[str, Any]) -> Import:
    ((name, own),) = data.items()
    robot = str(name).split("/")[0]
    require_go2(robot, path)
    folders = path.resolve().parents
    base = next((f / "base.yaml" for f in list(folders)[:3] if (f / "base.yaml").is_file()), None)
    inherited = read_yaml(base).get(robot) if base else {"dt": 0.005, "decimation": 4}
    if not isinstance(inherited, dict):
        raise Go2Error(f"{base}: expected the key {robot!r}, with dt and decimation under it")
    merged = {**{key: x for key, x in inherited.items() if key in _Current.model_fields}, **own}
    require_twelve({**inherited, **own}.get("num_of_dofs"), path)
    config = _Current.parse(merged, str(path))
    spec = _spec(config, path, config.commands_scale)
    spec["dt"] = config.dt * config.decimation
    spec["joint_names"] = joints_of_motors(config.joint_mapping, "joint_mapping", path)
    spec["default_pose"] = config.default_dof_pos
    spec["observation"]["history"] = config.observations_history or (0,)
    spec["observation"]["layout"] = "frame" if config.observations_history_priority == "time" else "term"
    unknown = {} if base or {"dt", "decimation"} <= set(own) else {"dt": "dt × decimation of its base.yaml"}
    if config.joint_pos_limit_lower and config.joint_pos_limit_upper:
        spec["target_clip"] = list(zip(config.joint_pos_limit_lower, config.joint_pos_limit_upper))
    left = config.unread(path)
    if base:
        fine = " ".join([*_Current.model_fields, _Current.harmless, _OF_THE_PROGRAM])
        left.update(unread(base, "", inherited, fine, joint_names=list(JOINT_NAMES)))
    return Import("rl_sar", spec, path.parent / config.model_name, unknown=unknown, unread=left)


def _find_controller(folder: Path) -> tuple[Path, _Controller]:
    """Of the parameter files beside the policy's folder, the one that names it, or else the robot's."""
    found = []
    for file in (folder.parent / "robot_control.yaml", folder.parent / "gazebo.yaml"):
        section = read_yaml(file).get("rl_quadruped_controller") if file.is_file() else None
        if isinstance(section, dict):
            found.append((file, _Controller.parse(section.get("ros__parameters"), str(file))))
    if not found:
        raise Go2Error(
            f"{folder / 'config.yaml'} gives no joint order or default pose: "
            f"put quadruped_ros2_control's robot_control.yaml in {folder.parent}"
        )
    return next((pair for pair in found if pair[1].model_folder == folder.name), found[0])


def read_older(path: Path, data: dict[str, Any]) -> Import:
    require_twelve(data.get("num_of_dofs"), path)
    config = _Older.parse(data, str(path))
    file, controller = _find_controller(path.resolve().parent)
    require_go2(controller.robot_pkg.replace("_description", ""), path)
    scale = (config.lin_vel_scale, config.lin_vel_scale, config.ang_vel_scale)
    hips = [config.hip_scale_reduction if i in config.hip_scale_reduction_indices else 1.0 for i in range(12)]
    spec = _spec(config, path, scale, hips)
    spec["dt"] = config.decimation / controller.update_rate
    spec["joint_names"], spec["default_pose"] = controller.joints, controller.stand_pos
    # This controller walks the list from its end.
    spec["observation"]["history"] = (config.observations_history or (0,))[::-1]
    notes = [f"the joint order, default pose and rate are those in {file.name}"]
    unknown: dict[str, Any] = {}
    if controller.model_folder != path.resolve().parent.name:
        notes.clear()
        hint = f"{file.name} is set up for {controller.model_folder or 'another policy'}"
        unknown = {"joint_names": hint, "default_pose": "12 angles, in that order", "dt": spec["dt"]}
        del spec["joint_names"]  # The other lists are in the network's order, whatever that is.
    if config.commands_scale and config.commands_scale != scale:
        notes.append(
            f"commands are scaled by {list(scale)}, as in quadruped_ros2_control, which ignores this file's "
            f"commands_scale of {list(config.commands_scale)}; if it was trained so, speeds will be off"
        )
    network, left = path.parent / config.model_name, config.unread(path)
    return Import("quadruped_ros2_control", spec, network, notes=notes, unknown=unknown, unread=left)

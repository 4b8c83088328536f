"""The go2.yaml of go2_rl_gym and unitree_rl_gym, in its forms for MuJoCo and for the robot."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Optional, Tuple

from pydantic import AliasChoices, Field

from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.robot.joints import sdk_indices
from go2_policy.schema import PerJoint
from go2_tools.importers import onnx_file, scripts
from go2_tools.importers.accounting import Foreign, compare
from go2_tools.importers.contents import kind_of
from go2_tools.importers.source import (
    GYM_JOINTS,
    ISAAC_LAB_JOINTS,
    Import,
    joints_of_motors,
    oldest_first,
    read_foreign_yaml,
    require_twelve,
    unknown_robot,
)

_USUAL_COMMAND_SCALE = (2.0, 2.0, 0.25)


class _Shared(Foreign):
    # These set up the simulation, sticks or link. A history is kept by the network, or shows in its size.
    harmless = """num_(actions|cmds|commands) xml_path simulation_duration cmd_init actuator_delay_.* device
        (base_)?init(ial)?_(pos|quat|height) .*(joy|gamepad|keyboard).* cam(era)?_.* (msg|imu)_type
        low(cmd|state)_topic history_len"""
    policy_path: str = ""
    kps: PerJoint
    kds: PerJoint
    default_angles: PerJoint
    action_scale: PerJoint = Field(validation_alias=AliasChoices("action_scale", "action_pos_scale"))
    num_obs: int


class _ForMujoco(_Shared):
    """unitree_rl_gym's file for the robot has these names too, with `control_dt`."""

    simulation_dt: Optional[float] = None
    control_decimation: int = 1
    control_dt: Optional[float] = None
    leg_joint2motor_idx: Optional[Tuple[int, ...]] = None
    lin_vel_scale: Optional[float] = None
    ang_vel_scale: float
    dof_pos_scale: float
    dof_vel_scale: float
    cmd_scale: Tuple[float, float, float]
    max_cmd: Optional[Tuple[float, float, float]] = None
    mujoco_joint_names: Tuple[str, ...] = GYM_JOINTS
    model_joint_names: Optional[Tuple[str, ...]] = None


class _ForRobot(_Shared):
    control_dt: float
    joint2motor_idx: Tuple[int, ...]
    obs_scales_ang_vel: float
    obs_scales_dof_pos: float
    obs_scales_dof_vel: float
    command_scale: Tuple[float, float, float]


def _spec(config: _Shared, scales: tuple[Any, ...], top: tuple[float, ...] | None) -> dict[str, Any]:
    names = ("ang_vel", "gravity", "commands", "joint_pos", "joint_vel", "last_action")
    spec = {
        "kp": config.kps,
        "kd": config.kds,
        "default_pose": config.default_angles,
        "action_scale": config.action_scale,
        "observation": {"terms": [{"name": name, "scale": scale} for name, scale in zip(names, scales)]},
    }
    if top:
        spec["commands"] = {"ranges": {name: (-x, x) for name, x in zip(("vx", "vy", "yaw_rate"), top)}}
    return spec


def _for_mujoco(config: _ForMujoco, path: Path) -> dict[str, Any]:
    scales = (config.ang_vel_scale, 1, config.cmd_scale, config.dof_pos_scale, config.dof_vel_scale, 1)
    spec = _spec(config, scales, config.max_cmd)
    spec["dt"] = config.control_dt or (
        config.simulation_dt and config.simulation_dt * config.control_decimation
    )
    if config.num_obs == 48 and config.lin_vel_scale:
        spec["observation"]["terms"].insert(0, {"name": "lin_vel", "scale": config.lin_vel_scale})
    if config.leg_joint2motor_idx:
        spec["joint_names"] = joints_of_motors(config.leg_joint2motor_idx, "leg_joint2motor_idx", path)
        return spec
    spec["joint_names"] = config.model_joint_names or config.mujoco_joint_names
    # The file's lists follow the simulator's joints, not the network's.
    listed = sdk_indices(config.mujoco_joint_names)
    for key in ("kp", "kd", "default_pose", "action_scale"):
        spec[key] = [spec[key][listed.index(slot)] for slot in sdk_indices(spec["joint_names"])]
    return spec


def _for_robot(config: _ForRobot, path: Path, command_scale: tuple[float, ...]) -> dict[str, Any]:
    joints = (config.obs_scales_dof_pos, config.obs_scales_dof_vel)
    top = tuple(stick / trained for stick, trained in zip(config.command_scale, command_scale))
    spec = _spec(config, (config.obs_scales_ang_vel, 1, command_scale, *joints, 1), top)
    spec["dt"] = config.control_dt
    spec["joint_names"] = joints_of_motors(config.joint2motor_idx, "joint2motor_idx", path)
    return spec


def _twin(path: Path, folder: str) -> Path:
    return path.resolve().parent.parent.parent / folder / "configs" / path.name


def _network(path: Path, named: str) -> Path:
    """A path on its author's computer is looked for, by its end, in this copy of the project."""
    above = path.resolve().parents
    root = next((f.parent for f in above if f.name == "deploy"), above[0])
    whole = root / re.sub(r"^{\w+}", lambda _: str(root), named)
    tails = [root.joinpath(*whole.parts[start:]) for start in range(len(whole.parts) - 1)]
    tails += [folder / "pre_train" / named for folder in list(above)[:3]]
    return next(filter(Path.is_file, tails), whole)


def _describe(path: Path, data: dict[str, Any]) -> Import:
    require_twelve(data.get("num_actions"), path)
    source = Import("go2_rl_gym", {}, None)
    given = (
        _ForRobot.parse(data, str(path)) if "joint2motor_idx" in data else _ForMujoco.parse(data, str(path))
    )
    source.unknown = unknown_robot(path, str(data.get("xml_path")), given.policy_path, path.name)
    unknown_robot(path, given.policy_path)
    source.network = _network(path, given.policy_path) if given.policy_path else None
    source.unread = given.unread(path)
    if isinstance(given, _ForRobot):
        # Its command_scale multiplies stick positions. Only the file for MuJoCo has training's own scale.
        twin = _twin(path, "deploy_mujoco")
        scale = _ForMujoco.read(twin).cmd_scale if twin.is_file() else _USUAL_COMMAND_SCALE
        source.spec = _for_robot(given, path, scale)
        source.notes.append(f"command_scale is read as top speeds, under training's scale of {list(scale)}")
        if not twin.is_file():
            source.unknown["observation.terms"] = source.spec["observation"]["terms"]
    else:
        source.spec = _for_mujoco(given, path)
        if not {"leg_joint2motor_idx", "xml_path", "mujoco_joint_names"} & set(data):
            source.ask("joint_names", GYM_JOINTS, "it names neither a model nor the motors")
    return source


def _hold_against_scripts(source: Import, path: Path, data: dict[str, Any]) -> None:
    """A fork's script may order joints and terms in its own way, and leave settings unused."""
    beside = path.resolve().parent
    folder = beside.parent if beside.name.startswith("config") else beside
    found = scripts.confirm_order(source, folder.glob("*.py"))
    terms = source.spec["observation"]["terms"]
    if not (found or data.get("policy_path")):
        source.ask("observation.terms", terms, "it is a fork's own file, and no script beside it lists them")
    code = "".join(scripts.parse(script)[0] for script in found)
    for key in ("lin_vel_scale", "ang_vel_scale", "dof_pos_scale", "dof_vel_scale"):
        observed = key != "lin_vel_scale" or data["num_obs"] == 48
        if found and observed and data.get(key, 1) != 1 and key not in code:
            source.ask("observation.terms", terms, f"{found[0].name} does not apply {key}")
    if not {"leg_joint2motor_idx", "joint2motor_idx", "model_joint_names"} & set(data):
        for script in filter(scripts.mixes_joints, found):
            source.ask("joint_names", ISAAC_LAB_JOINTS, f"{script.name} reorders them")


def read(path: Path, data: dict[str, Any], network: Path | None) -> Import:
    source = _describe(path, data)
    spec, unknown, terms = source.spec, source.unknown, source.spec["observation"]["terms"]
    named = source.network and source.network.name
    for twin in (_twin(path, "deploy_mujoco"), _twin(path, "deploy_real")):
        other = read_foreign_yaml(twin) if twin.is_file() and twin != path.resolve() else {}
        if isinstance(other, dict) and Path(str(other.get("policy_path"))).name == named:
            compare(source, "/".join(path.parts[-3:]), _describe(twin, other), "/".join(twin.parts[-3:]))
    if data["num_obs"] != 45 + 3 * (terms[0]["name"] == "lin_vel"):
        source.ask("observation.terms", terms, f"num_obs is {data['num_obs']}, and the stock terms give 45")
    _hold_against_scripts(source, path, data)
    if spec["dt"] is None:
        unknown["dt"] = 0.02
    if any(angle > 0 for name, angle in zip(spec["joint_names"], spec["default_pose"]) if "calf" in name):
        source.ask(
            "default_pose", "in the order of joint_names", "default_angles is not in the joints' order"
        )
    network = network or source.network
    if network and network.is_file() and kind_of(network) == "onnx":
        frames = onnx_file.load(network).input_size // 45
        if 1 < frames <= MAX_AGE_STEPS:  # Its ONNX export takes the history that its TorchScript keeps.
            spec["observation"].update(history=oldest_first(frames), layout="term")
            source.notes.append(f"the network's size implies {frames} frames, term by term and oldest first")
    return source

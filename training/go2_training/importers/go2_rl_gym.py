"""The go2.yaml of go2_rl_gym and unitree_rl_gym, in its forms for MuJoCo and for the robot."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Optional, Tuple

from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.robot.joints import sdk_indices
from go2_policy.schema import PerJoint
from go2_training.importers import onnx_file
from go2_training.importers.source import (
    GYM_JOINTS,
    TODO,
    Foreign,
    Import,
    joints_of_motors,
    oldest_first,
    require_twelve,
    unknown_robot,
)

_ROOT = "{LEGGED_GYM_ROOT_DIR}"
_USUAL_COMMAND_SCALE = (2.0, 2.0, 0.25)


class _Shared(Foreign):
    policy_path: str
    kps: PerJoint
    kds: PerJoint
    default_angles: PerJoint
    action_scale: PerJoint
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


def read(path: Path, data: dict[str, Any], network: Path | None) -> Import:
    require_twelve(data.get("num_actions"), path)
    notes, unknown = [], unknown_robot(path, str(data.get("xml_path")), str(data["policy_path"]), path.name)
    unknown_robot(path, str(data["policy_path"]))
    if "joint2motor_idx" in data:
        # Its command_scale multiplies stick positions. Only the file for MuJoCo has training's own scale.
        twin = path.resolve().parent.parent.parent / "deploy_mujoco" / "configs" / path.name
        scale = _ForMujoco.read(twin).cmd_scale if twin.is_file() else _USUAL_COMMAND_SCALE
        spec = _for_robot(_ForRobot.parse(data, str(path)), path, scale)
        notes.append(f"command_scale is read as top speeds, under training's scale of {list(scale)}")
        if not twin.is_file():
            unknown["observation.terms"] = spec["observation"]["terms"]
    else:
        spec = _for_mujoco(_ForMujoco.parse(data, str(path)), path)
    terms = spec["observation"]["terms"]
    if data["num_obs"] != 45 + 3 * (terms[0]["name"] == "lin_vel"):
        unknown["observation.terms"] = [*terms, {"name": f"{TODO} to make {data['num_obs']} values"}]
    if spec["dt"] is None:
        unknown["dt"] = 0.02
    root = next((f.parent for f in path.resolve().parents if f.name == "deploy"), path.parent.resolve())
    named = root / data["policy_path"].replace(_ROOT, str(root))
    network = network or named
    if network.suffix == ".onnx" and network.is_file():
        frames = onnx_file.load(network).input_size // 45
        if 1 < frames <= MAX_AGE_STEPS:  # Its ONNX export takes the history that its TorchScript keeps.
            spec["observation"].update(history=oldest_first(frames), layout="term")
            notes.append(f"the network's size implies {frames} frames, term by term and oldest first")
    return Import("go2_rl_gym", spec, named, notes=notes, unknown=unknown)

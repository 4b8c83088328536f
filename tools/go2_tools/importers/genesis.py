"""A run of Genesis' Go2 example: cfgs.pkl, and rsl_rl's checkpoints beside it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Dict, Optional, Tuple

from pydantic import AliasChoices, Field

from go2_policy.errors import Go2Error
from go2_policy.schema import PerJoint, Range
from go2_tools.importers import scripts
from go2_tools.importers.accounting import Foreign, unread
from go2_tools.importers.contents import network_of_run
from go2_tools.importers.source import Import, require_twelve, unknown_robot

_DT, _INPUTS = 0.02, 45  # The example's code has these.
_OF_THE_WORLD = re.compile("terrain|random|curricul")  # Forks save further configs for these.


class _Env(Foreign):
    harmless = """num_actions base_init_(pos|quat) joint_init_.* episode_length_s resampling_time_s .*_range
        .*(link|foot)_names .*_links .*(terrain|push).*"""
    joint_names: Tuple[str, ...] = Field(validation_alias=AliasChoices("joint_names", "dof_names"))
    default_joint_angles: Dict[str, float]
    kp: PerJoint
    kd: PerJoint
    action_scale: PerJoint
    clip_actions: float
    simulate_action_latency: bool = True


class _Scales(Foreign):
    lin_vel: float
    ang_vel: float
    dof_pos: float
    dof_vel: float


class _Observation(Foreign):
    num_obs: Optional[int] = None
    obs_scales: _Scales


class _Commands(Foreign):
    lin_vel_x_range: Optional[Range] = None
    lin_vel_y_range: Optional[Range] = None
    ang_vel_range: Optional[Range] = None


def read(path: Path, configs: list[Any]) -> Import:
    if len(configs) < 5 or not all(isinstance(config, dict) for config in configs):
        raise Go2Error(f"{path} does not hold the five configs that Genesis' example saves")
    require_twelve(configs[0].get("num_actions"), path)
    env, observation = _Env.parse(configs[0], str(path)), _Observation.parse(configs[1], str(path))
    commands, scales = _Commands.parse(configs[3], str(path)), observation.obs_scales
    training = next((config for config in configs[4:] if {"actor", "policy"} & set(config)), configs[4])
    terms = {
        "ang_vel": scales.ang_vel, "gravity": 1.0, "commands": [scales.lin_vel] * 2 + [scales.ang_vel],
        "joint_pos": scales.dof_pos, "joint_vel": scales.dof_vel, "last_action": 1.0,
    }  # fmt: skip
    spec: dict[str, Any] = {
        **env.model_dump(include={"joint_names", "kp", "kd", "action_scale"}),
        "dt": _DT,
        "default_pose": [env.default_joint_angles.get(name) for name in env.joint_names],
        "action_clip": (-env.clip_actions, env.clip_actions),
        "action_delay_steps": int(latency := env.simulate_action_latency),
        "observation": {"terms": [{"name": name, "scale": scale} for name, scale in terms.items()]},
    }
    if all(ranges := (commands.lin_vel_x_range, commands.lin_vel_y_range, commands.ang_vel_range)):
        spec["commands"] = {"ranges": dict(zip(("vx", "vy", "yaw_rate"), ranges))}
    source = Import("Genesis", spec, network_of_run(path))
    source.unknown = unknown_robot(path, str(training.get("runner", "")), path.resolve().parent.name)
    source.unread = {**env.unread(path, "env_cfg"), **observation.unread(path, "obs_cfg")}
    source.unread.update(unread(path, "command_cfg", configs[3], ".*", num_commands=3))
    for number, more in enumerate(configs[4:], 5):
        if more is not training and not any(map(_OF_THE_WORLD.search, more)):
            source.unread.update(unread(path, f"config_{number}", more, ".*_range"))
    if observation.num_obs not in (None, _INPUTS):
        reason = f"num_obs is {observation.num_obs}, and the example's terms give {_INPUTS}"
        source.ask("observation.terms", spec["observation"]["terms"], reason)
    actor = training.get("actor") or training.get("policy")
    source.activation = actor.get("activation") if isinstance(actor, dict) else None
    # The example's script lies beside its folder of logs.
    code = list(path.resolve().parent.parent.parent.glob("*go2*env*.py"))
    scripts.confirm_order(source, code)
    text = "".join(scripts.parse(file)[0] for file in code)
    if set(re.findall(r"self\.simulate_action_latency = (True|False)", text)) == {str(not latency)}:
        source.disputed["action_delay_steps"] = (
            f"simulate_action_latency is {latency} in {path.name}, and {not latency} in {code[0].name}"
        )
    steps_s = set(map(float, re.findall(r"self\.dt = (\d*\.?\d+)\s", text)))
    if not steps_s:
        source.notes.append("the rate is that in the example's go2_env.py, which a run does not keep")
    elif _DT not in steps_s:
        source.ask("dt", min(steps_s), f"{code[0].name} does not have the example's {_DT:g}")
    return source

"""The settings with which a walking policy adapts to one robot in minutes. Imports no torch."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.robot.joints import sdk_indices
from go2_training.config import TrainConfig, flatten, merged, nest, under

_ROBOT = ("env.randomization.dynamics", "env.motors.net")
_ALIKE = 0.05  # A fit of an unchanged motor may be this far off.
_MOST_GAIN = 2.0

_BRIEF_RUN = {
    # Many small iterations, most of them spent on what most drivers ask for.
    "env.count": 320,
    "env.commands.all_default_share": 0.8,
    "env.commands.interval_s": 3,  # A load shows most when the speed changes.
    "env.randomization.point_feet_share": 0.35,
    # A finished policy hardly explores, and a step of PPO is only a share of the exploration's size.
    "ppo.min_start_std": 0.15,
    "ppo.target_kl": 0.04,
    "ppo.kl_halved_at": 150,
    "ppo.min_kl": 0.005,
    "ppo.entropy_weight": 0,
    "ppo.average_over": 15,
    # A new critic learns a short horizon soonest, and tracking needs no more.
    "ppo.critic_warmup": 8,
    "ppo.gamma": 0.96,
    "ppo.gae_lambda": 0.88,
}
_FIRST_GAIT_SHARE = 0.8
_STRICTER = {"lin_vel_error": 2.5, "ang_vel_error": 3.0}


def adapts(parent: Bundle, source: str | None, changes: Sequence[dict[str, Any]]) -> bool:
    """Whether a run from `parent` is told of another robot, and of no other config."""
    walks = parent.spec.origin.get("task", "walk") == "walk" and not parent.spec.behaviour
    return walks and not source and any(under(key, _ROBOT) for key in flatten(merged(changes)))


def matched_gains(parent: Bundle, robot: Hardware) -> dict[str, list[float]]:
    """The kp and kd at which this robot's motors give the torques that the parent is used to."""
    spec, limits = parent.spec, load_limits()
    known, actual = (np.array(x.dynamics.motor_strength or [1.0] * 12) for x in (parent.hardware(), robot))
    factor = (known / actual.clip(1e-3)).clip(1 / _MOST_GAIN, _MOST_GAIN)[sdk_indices(spec.joint_names)]
    # An actuator net holds only at the gains that it was recorded with.
    factor[(abs(factor - 1) < _ALIKE) | bool(robot.actuator_net)] = 1.0
    room = np.minimum(limits.max_kp / np.array(spec.kp), limits.max_kd / np.clip(spec.kd, 1e-3, None))
    factor = np.minimum(factor, room.clip(1))
    return {name: (factor * getattr(spec, name)).round(3).tolist() for name in ("kp", "kd")}


def adaptation(parent: Bundle, config: TrainConfig) -> dict[str, Any]:
    """Changes to `config`, which is the parent's own on the new robot."""
    env = config.env
    settings: dict[str, Any] = {**_BRIEF_RUN, "env.policy": matched_gains(parent, env.hardware)}
    settings["evaluation.against_parent"] = config.backend != "isaacgym"  # Its Python has no MuJoCo.
    if config.uses_gpu:
        del settings["env.count"]
    first, *others = (gait for gait, share in env.commands.gait_shares.items() if share)
    if others:
        rest = sum(env.commands.gait_shares[gait] for gait in others)
        settings[f"env.commands.gait_shares.{first}"] = round(rest / (1 / _FIRST_GAIT_SHARE - 1), 3)
    if not parent.spec.trained_for:  # Or each adaptation would be stricter than the last.
        for name in _STRICTER.keys() & env.rewards.weights.keys():
            settings[f"env.rewards.weights.{name}"] = _STRICTER[name] * env.rewards.weights[name]
            if env.rewards.eased:
                settings[f"env.rewards.eased.{name}"] = env.rewards.eased.get(name, env.rewards.weights[name])
    if env.rewards.combine == "sum":  # Its living bonus was set for other costs.
        settings["env.rewards"] = {"combine": "centered", "termination": min(env.rewards.termination, -500)}
    return merged([nest(key, value) for key, value in settings.items()])

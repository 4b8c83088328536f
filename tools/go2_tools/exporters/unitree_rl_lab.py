"""The folder that unitree_rl_lab's `go2_ctrl` loads.

It runs a network without memory on a history of a few plain readings. So the network that it gets works
the bundle's observation out of those, and takes the gait clock from the project's `gait_phase`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from go2_policy.arrays import Array
from go2_policy.bundle.bundle import Bundle, BundleSpec
from go2_policy.bundle.step import TracedStep
from go2_policy.errors import Go2Error
from go2_policy.files import yaml_bytes
from go2_policy.pipeline.commands import COLUMN, Command
from go2_policy.pipeline.trace import flat, needed, unknown
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, sdk_indices
from go2_tools.exporters import common
from go2_tools.exporters.graph import to_graph

_NAME = "unitree_rl_lab"
_SIZES = {
    "base_ang_vel": 3, "projected_gravity": 3, "velocity_commands": 3,
    "joint_pos_rel": 12, "joint_vel_rel": 12, "last_action": 12, "gait_phase": 2,
}  # fmt: skip
_DIGITS = 6


def inexpressible(spec: BundleSpec) -> list[str]:
    """What the policy can walk without."""
    trims = spec.commands.has_trims
    zeros = spec.observation.fill == "zeros" and any(slot.age for slot in spec.slots())
    return ["the trims that help it follow slow commands"] * bool(trims) + [
        "a history that starts as zeros"
    ] * zeros


def approximated(spec: BundleSpec) -> BundleSpec:
    commands = spec.commands.without_trims()
    observation = spec.observation.model_copy(update={"fill": "first"})
    return spec.model_copy(update={"commands": commands, "observation": observation})


def _trace(bundle: Bundle) -> tuple[dict[str, Array], Array]:
    """The frames of each of their terms that the clipped action depends on, oldest first; and that action."""
    spec, step = bundle.spec, TracedStep(bundle.spec, whole=True)
    pipeline, sensors, to_sdk = step.pipeline, step.sensors, np.argsort(sdk_indices(spec.joint_names))
    depth = pipeline.history.shape[1]
    terms = {name: unknown(name, depth + 1, size)[0] for name, size in _SIZES.items()}
    for i in range(1, depth + 1):
        gyro, gravity, twist, q, dq, action, phase = (frames[i, None] for frames in terms.values())
        sensors.gyro, sensors.gravity = gyro, gravity
        sensors.q, sensors.dq = q[:, to_sdk] + pipeline.default_pose, dq[:, to_sdk]
        step.commands = common.with_defaults(spec.commands, twist)
        pipeline.last_action, pipeline.second_last_action = action, terms["last_action"][i - 1, None]
        pipeline.cycle = np.arctan2(phase[:, :1], phase[:, 1:]) / (2 * math.pi) % 1.0
        action = step.action().clip(*spec.action_clip)
    kept = {
        "a network with memory": bundle.network().memory(),
        "action_relative": spec.action_relative,
        "action_smoothing": spec.action_smoothing,
        "action_delay_steps": spec.action_delay_steps,
    }
    common.refuse(_NAME, [*(name for name, has in kept.items() if has), *common.unsupplied(spec, action)])
    read = set(needed(flat(action)))
    used = {name: [i for i, row in enumerate(x) if read.intersection(flat(row))] for name, x in terms.items()}
    return {name: terms[name][rows[0] :] for name, rows in used.items() if rows}, action


def _twist_bounds(spec: BundleSpec, clocked: bool) -> np.ndarray:
    """(3, 2). Their clock has one frequency, so they get only the speeds at which ours has that too."""
    bounds = np.transpose(spec.commands.twist_bounds())
    points = spec.commands.defaults_by_speed.get("frequency", ())
    steady_m_s = next((a for (a, low), (_, high) in zip(points, points[1:]) if low != high), None)
    if clocked and steady_m_s is not None:
        common.refuse(_NAME, ["a step frequency that changes with any speed"] * (steady_m_s <= 0))
        bounds = bounds.clip(-1.0, 1.0)  # As far as their sticks go.
        bounds[:2] *= steady_m_s / max(steady_m_s, math.hypot(*abs(bounds[:2]).max(1)))
    return bounds.round(_DIGITS)


def _config(spec: BundleSpec, terms: dict[str, Array], bounds: np.ndarray) -> dict[str, Any]:
    motors = np.array(sdk_indices(spec.joint_names))
    clip = np.array(spec.target_clip or [(-100.0, 100.0)] * 12)
    if spec.kp_boost == 1:  # It was trained with its targets kept within the joints' ranges.
        clip = clip.clip(Q_MIN_RAD[motors, None], Q_MAX_RAD[motors, None])
    period_s = 1 / float(spec.commands.vector(Command())[COLUMN["frequency"]])
    params = {"gait_phase": {"period": period_s}, "velocity_commands": {"command_name": "base_velocity"}}
    return {
        "robot": "go2",  # For `go2 import`.
        "joint_ids_map": motors.tolist(),
        "step_dt": spec.dt,
        # Unlike the other lists, the gains are in the SDK's order.
        "stiffness": np.array(spec.kp)[motors.argsort()].tolist(),
        "damping": np.array(spec.kd)[motors.argsort()].tolist(),
        "default_joint_pos": list(spec.default_pose),
        "commands": {
            "base_velocity": {"ranges": dict(zip(("lin_vel_x", "lin_vel_y", "ang_vel_z"), bounds.tolist()))}
        },
        "actions": {
            "JointPositionAction": {
                "clip": clip.tolist(),
                "scale": list(spec.action_scale),
                "offset": list(spec.default_pose),
                "joint_ids": None,
            }
        },
        "observations": {
            name: {
                "params": params.get(name, {}),
                "clip": None,
                "scale": [1.0] * frames.shape[1],
                "history_length": len(frames),
            }
            for name, frames in terms.items()
        },
    }


def export(bundle: Bundle, folder_name: str) -> common.Export:
    spec, (terms, action) = bundle.spec, _trace(bundle)
    if lacking := inexpressible(spec):
        raise Go2Error(
            f"{_NAME} cannot express {' or '.join(lacking)}: add --approximate to go without, "
            "or export this policy --to onnx"
        )
    bounds = _twist_bounds(spec, "gait_phase" in terms)
    observation = np.concatenate([frames.reshape(1, -1) for frames in terms.values()], 1)
    model = to_graph(bundle.model, {"obs": observation}, {"actions": action})
    model.doc_string = common.NO_SAFETY
    files = {
        "params/deploy.yaml": f"# {common.NO_SAFETY}\n".encode() + yaml_bytes(_config(spec, terms, bounds)),
        "exported/policy.onnx": model.SerializeToString(),
    }
    exported = common.imported_again(files)
    difference_rad = common.prove(bundle, exported, lambda x: common.twist_of(x[:3].clip(*bounds.T)))
    notes = [
        "name this folder as FSM.Velocity.policy_dir in deploy/robots/go2/config/config.yaml",
        "its sticks give vx {:.2g} to {:.2g}, vy {:.2g} to {:.2g} and a yaw rate of {:.2g} to {:.2g}; "
        "every other command keeps its default".format(*bounds.clip(-1.0, 1.0).flat),
    ]
    return common.Export(files, difference_rad, notes)

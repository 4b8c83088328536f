"""The folder that rl_sar loads.

It has no gait clock or trims, but it runs TorchScript, which can keep a state. So it gets the whole control
step as its network, and only passes it plain readings.
"""

from __future__ import annotations

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.step import TracedStep
from go2_policy.files import yaml_bytes
from go2_policy.pipeline.trace import unknown
from go2_policy.robot.joints import TORQUE_LIMIT_NM
from go2_tools.exporters import common
from go2_tools.exporters.graph import to_graph
from go2_tools.exporters.torchscript import to_script

_NAME = "rl_sar"
_DT_S, _DECIMATION = 0.005, 4  # Its loops are started from base.yaml, before any policy's config is read.
_SIZES = {"ang_vel": 3, "gravity_vec": 3, "commands": 3, "dof_pos": 12, "dof_vel": 12}
_NO_LIMIT = 1000.0


def export(bundle: Bundle, folder_name: str) -> common.Export:
    spec, step = bundle.spec, TracedStep(bundle.spec, whole=True)
    pipeline, sensors = step.pipeline, step.sensors
    terms = [unknown(term, size) for term, size in _SIZES.items()]
    sensors.gyro, sensors.gravity, twist, q, sensors.dq = terms
    sensors.q, step.commands = q + pipeline.default_pose, common.with_defaults(spec.commands, twist)
    motors, state, next_state = common.run_with_state(step, bundle)
    # Its gains are fixed. A policy with kp_boost gets the unclipped targets that it was trained with.
    action = (
        motors[:1] if spec.kp_boost == 1 else pipeline.unclipped_target(sensors)
    ) - pipeline.default_pose
    rate = [f"a step of {spec.dt:g} s"] * (not np.isclose(spec.dt, _DT_S * _DECIMATION))
    common.refuse(_NAME, rate + common.unsupplied(spec, action))

    observation = np.concatenate(terms, 1)
    graph = to_graph(
        bundle.model, {"obs": observation, "state": state}, {"action": action, "next": next_state}
    )
    config = {
        "model_name": "policy.pt",
        "dt": _DT_S,
        "decimation": _DECIMATION,
        "num_of_dofs": 12,
        "joint_mapping": list(range(12)),
        "wheel_indices": [],
        "num_observations": observation.size,
        "observations": list(_SIZES),
        "observations_history": [],
        "observations_history_priority": "time",
        "clip_obs": _NO_LIMIT,
        **dict.fromkeys(("lin_vel_scale", "ang_vel_scale", "dof_pos_scale", "dof_vel_scale"), 1.0),
        "commands_scale": [1.0] * 3,
        "clip_actions_lower": [-_NO_LIMIT] * 12,
        "clip_actions_upper": [_NO_LIMIT] * 12,
        "action_scale": [1.0] * 12,
        "default_dof_pos": pipeline.default_pose.tolist(),
        "rl_kp": pipeline.kp.tolist(),
        "rl_kd": pipeline.kd.tolist(),
        "torque_limits": TORQUE_LIMIT_NM.tolist(),
    }
    files = {
        "config.yaml": f"# {common.NO_SAFETY}\n".encode() + yaml_bytes({f"go2/{folder_name}": config}),
        "policy.pt": to_script(graph),
    }
    notes = [
        f'put it at policy/go2/{folder_name}, and set rl.config_name = "{folder_name}" in fsm_go2.hpp',
        "it takes vx, vy and the yaw rate; every other command keeps its default",
    ]
    return common.Export(files, common.prove(bundle, common.imported_again(files), common.twist_of), notes)

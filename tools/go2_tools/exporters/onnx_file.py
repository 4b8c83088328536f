"""The whole control step as one ONNX file."""

from __future__ import annotations

import json
from typing import Any, Mapping

import numpy as np
from onnx import helper

from go2_policy.bundle.bundle import Bundle, BundleSpec
from go2_policy.bundle.network import open_session
from go2_policy.bundle.step import TracedStep
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.terms import ESTIMATED
from go2_policy.robot.joints import JOINT_NAMES
from go2_tools.exporters.common import NO_SAFETY, Export, prove, run_with_state, twist_of, with_defaults
from go2_tools.exporters.graph import to_graph

FILE = "controller.onnx"
_MEANINGS = {
    "quat_wxyz": "the IMU's orientation, body to world: w, x, y, z",
    "gyro": "angular velocity in the body frame (x ahead, y left, z up), rad/s",
    "q": "joint angles in the order of joint_names, rad",
    "dq": "joint velocities, rad/s",
    "accel": "the accelerometer, in the body frame, m/s^2; (0, 0, 9.81) at rest",
    "tau_est": "the torque that each motor reports, N m",
    "foot_force": "the force sensors of FR, FL, RR, RL, in the counts of rt/lowstate",
    "lin_vel": "the trunk's estimated velocity in the body frame, m/s",
    "foot_contact": "FR, FL, RR, RL: 1 on the ground, 0 in the air",
    "height_scan": "the trunk's height above the ground at each point that `sources` lists, m",
    "reference": "for each future step of a clip: q (12, rad), gravity x and y, height (m), "
    "linear (m/s) and angular (rad/s) velocity in the body frame, and yaw (rad)",
    "commands": "in the order of command_names, in m, s, rad and cycles; NaN takes the default",
    "state": "zeros at the start, and then the last next_state",
    "q_target": "joint targets in the order of joint_names, rad; send them with dq = 0 and tau = 0",
    "kp": "N m/rad",
    "kd": "N m s/rad",
    "next_state": "the next step's state",
}


def _metadata(spec: BundleSpec, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, str]:
    commands, other = spec.commands, "a plugin's sensor, as `sources` describes it"
    described = {
        "dt": spec.dt,
        "inputs": {name: _MEANINGS.get(name, other) for name in inputs},
        "outputs": {name: _MEANINGS[name] for name in outputs},
        **{f"{name}_size": inputs[name].size for name in ("commands", "state")},
        "joint_names": JOINT_NAMES,
        "command_names": commands.names,
        "command_ranges": commands.ranges,
        "gaits": {x: dict(zip(("phase", "offset", "bound"), commands.timing(x))) for x in commands.gaits},
        "sources": {name: source.model_dump(mode="json") for name, source in spec.sources.items()},
        **({"future": spec.observation.future} if spec.follows_reference else {}),
        "safety": NO_SAFETY,
    }
    return {key: json.dumps(value) for key, value in described.items()}


def export(bundle: Bundle, folder_name: str) -> Export:
    spec, step = bundle.spec, TracedStep(bundle.spec, whole=True)
    inputs = {**{name: array[0] for name, array in step.readings.items()}, "commands": step.commands[0]}
    step.commands = with_defaults(spec.commands, step.commands)
    (q, _, kp, kd, _), inputs["state"], next_state = run_with_state(step, bundle)
    outputs = {"q_target": q, "kp": kp, "kd": kd, "next_state": next_state}
    model = to_graph(bundle.model, inputs, outputs)
    helper.set_model_props(model, _metadata(spec, inputs, outputs))
    model.doc_string = f"One control step of a Go2 policy, to run every dt seconds. {NO_SAFETY}"
    data = model.SerializeToString()
    session, feed = open_session(data), {"state": np.zeros(len(next_state), np.float32)}

    def exported(readings: Mapping[str, np.ndarray], command: Command) -> np.ndarray:
        given = command.given()
        feed.update({name: rows.reshape(inputs[name].shape) for name, rows in readings.items()})
        feed["commands"] = np.array([given.get(name, np.nan) for name in spec.commands.names], np.float32)
        target, feed["state"] = session.run(["q_target", "next_state"], feed)
        return target

    def every(values: np.ndarray) -> Command:
        return Command(**dict(zip(spec.commands.names, values.tolist())))

    notes = [
        f"the host must supply {name}" + ", which go2-stack gets from leg odometry" * (name in ESTIMATED)
        for name in spec.needs()
    ]
    return Export({FILE: data}, prove(bundle, exported, every, twist_of), notes)

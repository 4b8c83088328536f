"""A routine that moves a standing robot enough for a fit. It is a bundle, so the safety layer runs it.

The trunk bobs and sways. Then the weight shifts off each leg in turn, which is lifted, shaken and put down.
"""

from __future__ import annotations

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET, Network, open_session
from go2_policy.bundle.vectors import record_vectors
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.robot.description import FRONT_SIGNS, LEFT_SIGNS
from go2_policy.robot.kinematics import foot_kinematics, joint_angles

DT_S = 0.02
_SWAY_S, _LEG_S = 4.0, 6.0
DURATION_S = _SWAY_S + 4 * _LEG_S
KP, KD = 80.0, 1.5
_POSE_RAD = np.array([[0.1 * left, 0.85, -1.6] for left in LEFT_SIGNS]).ravel()
_SWAY_M, _SWAY_HZ = np.array([0.02, 0.02, 0.02]), np.array([0.5, 0.75, 1.0])
_SHIFT_M, _LIFT_M = np.array([0.045, 0.045]), 0.1
_LEAN_M = 0.03  # The opposite leg shortens, or the sagging trunk would tip onto the lifted one.
# A slow wave and a quick one in each joint: friction shows at any speed, damping and inertia at high ones.
_SHAKE_RAD = np.array([[0.06, 0.1, 0.12], [0.05, 0.05, 0.07]])
_SHAKE_HZ = np.array([[1.3, 0.9, 1.1], [3.1, 3.7, 4.3]])


def _plateau(time_s: np.ndarray, start_s: float, end_s: float, ramp_s: float) -> np.ndarray:
    """Rises smoothly from 0 at `start_s` to 1, and is 0 again at `end_s`."""
    share = (np.minimum(time_s - start_s, end_s - time_s) / ramp_s).clip(0, 1)
    return share * share * (3 - 2 * share)


def _targets() -> np.ndarray:
    time_s = np.arange(round(DURATION_S / DT_S))[:, None] * DT_S
    trunk_m = _plateau(time_s, 0, _SWAY_S, 1.0) * _SWAY_M * np.sin(2 * np.pi * _SWAY_HZ * time_s)
    feet_m, shake_rad = np.zeros((2, len(time_s), 4, 3))
    waves_rad = (_SHAKE_RAD * np.sin(2 * np.pi * _SHAKE_HZ * time_s[:, None])).sum(1)
    for leg, corner in enumerate(zip(FRONT_SIGNS, LEFT_SIGNS)):
        own_s = time_s - _SWAY_S - leg * _LEG_S
        trunk_m[:, :2] -= _plateau(own_s, 0, _LEG_S, 0.9) * _SHIFT_M * corner
        feet_m[:, 3 - leg, 2:] += _plateau(own_s, 0, _LEG_S, 0.9) * _LEAN_M
        feet_m[:, leg, 2:] += _plateau(own_s, 0.7, _LEG_S - 0.7, 0.7) * _LIFT_M
        shake_rad[:, leg] = _plateau(own_s, 1.2, _LEG_S - 1.2, 0.4) * waves_rad
    feet_m += foot_kinematics(_POSE_RAD)[0] - trunk_m[:, None]
    return joint_angles(feet_m) + shake_rad.reshape(-1, 12)


def _player(table: np.ndarray) -> bytes:
    """A network that looks up the row of `table` that the gait clock has reached."""
    rows, flat = np.array([len(table)], np.float32), np.array([-1], np.int64)
    constants = {"table": table.astype(np.float32), "rows": rows, "flat": flat}
    nodes = [
        helper.make_node("Mul", ["obs", "rows"], ["position"]),
        helper.make_node("Round", ["position"], ["nearest"]),
        helper.make_node("Mod", ["nearest", "rows"], ["wrapped"], fmod=1),
        helper.make_node("Cast", ["wrapped"], ["column"], to=TensorProto.INT64),
        helper.make_node("Reshape", ["column", "flat"], ["row"]),
        helper.make_node("Gather", ["table", "row"], ["actions"]),
    ]
    graph = helper.make_graph(
        nodes,
        "excitation",
        [helper.make_tensor_value_info("obs", TensorProto.FLOAT, ["batch", 1])],
        [helper.make_tensor_value_info("actions", TensorProto.FLOAT, ["batch", 12])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", ONNX_OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ONNX_IR_VERSION).SerializeToString()


def excitation_bundle() -> Bundle:
    """It follows no command, and starts over every `DURATION_S`."""
    settings = {
        "dt": DT_S,
        "default_pose": _POSE_RAD.tolist(),
        "kp": KP,
        "kd": KD,
        "action_scale": 1.0,
        "observation": {"terms": [{"name": "cycle"}]},
        "commands": {"ranges": {}, "defaults": {"frequency": 1 / DURATION_S}},
    }
    spec, model = PolicySpec.parse(settings, "excitation"), _player(_targets() - _POSE_RAD)
    vectors = record_vectors(spec, Network(open_session(model)))
    return Bundle.create(spec, model, vectors, {"made_by": "go2 excite"})

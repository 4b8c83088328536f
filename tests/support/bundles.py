"""Small bundles made on the spot, without torch."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET
from go2_policy.bundle.vectors import record_vectors
from go2_policy.pipeline.spec import PolicySpec

TERMS = [
    {"name": "ang_vel", "scale": 0.25},
    {"name": "gravity"},
    {"name": "commands", "scale": [2, 2, 0.25]},
    {"name": "joint_pos"},
    {"name": "joint_vel", "scale": 0.05},
    {"name": "last_action"},
    {"name": "clock"},
]


def make_spec(**changes):
    base = {"default_pose": [0, 0.8, -1.5] * 4, "kp": 30, "kd": 0.8, "action_scale": 0.25}
    return PolicySpec.parse({**base, "observation": {"terms": TERMS}, **changes}, "test")


def linear_model(weight, bias):
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["obs", "weight", "bias"], ["actions"])],
        "linear",
        [helper.make_tensor_value_info("obs", TensorProto.FLOAT, ["batch", len(weight)])],
        [helper.make_tensor_value_info("actions", TensorProto.FLOAT, ["batch", 12])],
        [numpy_helper.from_array(weight, "weight"), numpy_helper.from_array(bias, "bias")],
    )
    opsets = [helper.make_opsetid("", ONNX_OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=ONNX_IR_VERSION).SerializeToString()


def make_bundle(folder, gain=0.0, bias=0.0, **changes):
    """Save a linear policy with random weights of size `gain`. By default it only stands."""
    spec = make_spec(**changes)
    weight = (gain * np.random.default_rng(0).normal(size=(len(spec.slots()), 12))).astype(np.float32)
    bias = np.broadcast_to(bias, 12).astype(np.float32)
    vectors = record_vectors(spec, lambda observation: observation @ weight + bias)
    Bundle.create(spec, linear_model(weight, bias), vectors, {"made_by": "a test"}).save(folder)
    return folder


def misdescribed(bundle, observation=(), terms=(), **changes):
    """The bundle's network as an import with these wrong values would leave it. `terms` are by name."""
    data = bundle.spec.model_dump(mode="json")
    edited = [{**term, **dict(terms).get(term["name"], {})} for term in data["observation"]["terms"]]
    data["observation"].update(observation, terms=edited)
    spec = type(bundle.spec).parse({**data, **changes}, "test")
    return Bundle.create(spec, bundle.model, record_vectors(spec, bundle.network()), {"made_by": "a test"})

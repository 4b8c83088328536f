"""The further sensors that a bundle describes, read in the simulated world."""

from __future__ import annotations

import functools
import json

import mujoco
import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.link.base import Reply
from go2_policy.link.services import Code
from go2_policy.pipeline.sources import SOURCES, Scene, SourceSpec
from go2_sim_bridge.physics.body import Body

_DOWN = np.array([0.0, 0.0, -1.0])
_ABOVE_M, _DEEPEST_M = 1.0, 10.0


def _ground_height_m(body: Body, points_m: np.ndarray) -> np.ndarray:
    """Of whatever is fixed in the world. A ray passes through robots and loose things."""
    model, heights_m, hit = body.model, np.empty(points_m.shape[:-1]), np.zeros(1, np.int32)
    data = body.data
    for index in np.ndindex(heights_m.shape):
        start_m = np.array([*points_m[index], body.position_m[2] + _ABOVE_M])
        while (distance_m := mujoco.mj_ray(model, data, start_m, _DOWN, None, True, -1, hit)) >= 0:
            start_m[2] -= distance_m
            if not model.body_weldid[model.geom_bodyid[hit[0]]]:
                break
            start_m[2] -= 1e-6
        heights_m[index] = start_m[2] if distance_m >= 0 else body.position_m[2] - _DEEPEST_M
    return heights_m


@functools.lru_cache(maxsize=16)
def _parse(question: str) -> tuple[str, SourceSpec]:
    data = json.loads(question)
    spec = SourceSpec.parse(data["spec"], "source")
    SOURCES.find(data["name"]).check(spec)
    return data["name"], spec


def read_source(body: Body, question: str) -> Reply:
    """Answers a `SimulatedFeed`."""
    try:
        name, spec = _parse(question)
    except (Go2Error, ValueError, LookupError, TypeError):
        return Reply(Code.BAD_PARAMETER)
    scene = Scene(body.position_m[None], body.quat_wxyz[None], functools.partial(_ground_height_m, body))
    return Reply(Code.OK, json.dumps(SOURCES[name].simulate(scene, spec)[0].tolist()))

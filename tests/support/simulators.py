"""Each training backend, made ready for tests."""

import contextlib
import functools
import importlib
import os
import sys
from pathlib import Path

import pytest
import torch

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.rotations import quat_from_rpy
from go2_training.backends import BACKENDS, load_backend
from go2_training.backends.base import Robots, WorldSpec

STANDINS = Path(__file__).parents[1] / "standins"
DT_S = 0.005
REAL_ISAAC_GYM = bool(os.environ.get("GO2_TEST_ISAACGYM"))
"""The switch that puts an installed Isaac Gym in the stand-in's place."""
_ON_GPU = ["warp-cuda", *["isaacgym-cuda"] * REAL_ISAAC_GYM] if torch.cuda.is_available() else []
SIMULATORS = [*BACKENDS, *_ON_GPU]


@functools.lru_cache
def isaac_stand_in():
    """Its `gymapi`. Tests have long since imported torch, so torch hides while the stand-in looks for it."""
    if REAL_ISAAC_GYM:
        pytest.skip("this tests the stand-in")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(str(STANDINS))
        patch.delitem(sys.modules, "torch")
        return importlib.import_module("isaacgym.gymapi")


def backend_class(name):
    if name == "isaacgym" and not REAL_ISAAC_GYM:
        isaac_stand_in()
    try:
        kind = load_backend(name)
    except Go2Error as error:
        if sys.version_info >= (3, 10) or name == "isaacgym":
            raise
        pytest.skip(str(error))
    if name == "warp":  # Kernels then compile sooner, and tests run few steps.
        sys.modules["warp"].config.optimization_level = 0
    return kind


def moved(value, device):
    if isinstance(value, Robots):
        return Robots(*moved(tuple(vars(value).values()), device))
    if isinstance(value, tuple):
        return tuple(moved(each, device) for each in value)
    return value.to(device) if torch.is_tensor(value) else value


class OnGpu:
    """A backend on the GPU, taking and giving tensors on the CPU."""

    def __init__(self, name, count, **settings):
        self.world = WorldSpec(count, DT_S, device="cuda:0", **settings)
        self._backend = backend_class(name)(self.world)

    def __getattr__(self, name):
        return lambda *values: moved(getattr(self._backend, name)(*moved(values, "cuda:0")), "cpu")


def running(name, count, **settings):
    if name.endswith("-cuda"):
        return contextlib.closing(OnGpu(name[:-5], count, **settings))
    return contextlib.closing(backend_class(name)(WorldSpec(count, DT_S, threads=1, **settings)))


def robots(
    count, position_m=(0, 0, 0.33), rpy_rad=(0, 0, 0), velocity=(0, 0, 0), gyro=(0, 0, 0), q=None, dq=0
):
    """Each value is for all robots, or has a row for each."""

    def rows(values, width=3):
        return torch.as_tensor(values, dtype=torch.float32).expand(count, width).clone()

    quat, q = quat_from_rpy(rows(rpy_rad)), STAND_POSE_RAD if q is None else q
    return Robots(rows(position_m), quat, rows(velocity), rows(gyro), rows(q, 12), rows(dq, 12))


def hold(backend, seconds, q=None, kp=60.0):
    """Keep the joints stiff for a while."""
    target = torch.as_tensor(STAND_POSE_RAD if q is None else q, dtype=torch.float32)
    for _ in range(round(seconds / DT_S)):
        q, dq = backend.joints()
        backend.step(kp * (target - q) - 2.0 * dq)
    return backend.read()

"""Pictures of a MuJoCo world, with no window and no display."""

from __future__ import annotations

import functools
import importlib
import math
import os
import subprocess
import sys
from typing import Any

import mujoco
import numpy as np

from go2_policy.errors import Go2Error
from go2_training.backends.base import CAMERA_OFFSET_M, PICTURE_HEIGHT, PICTURE_WIDTH

_TRIAL = """
import mujoco
context = mujoco.GLContext(8, 8)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100)
"""


def _works(platform: str) -> bool:
    """Tried in another process: a process can load only one platform, and a bad driver can crash it."""
    env = {**os.environ, "MUJOCO_GL": platform}
    return subprocess.run([sys.executable, "-c", _TRIAL], env=env, capture_output=True).returncode == 0


@functools.lru_cache
def _context_class(chosen: str) -> Any:
    if sys.platform != "linux":
        return mujoco.GLContext
    for platform in [chosen] if chosen else ["egl", "osmesa"]:
        if _works(platform):
            return importlib.import_module(f"mujoco.{platform}").GLContext
    if chosen:
        raise Go2Error(f"cannot draw with MUJOCO_GL={chosen}: unset it, and one that works will be chosen")
    raise Go2Error("cannot draw, as neither EGL nor OSMesa works: run `sudo apt install libosmesa6`")


class Camera:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._gl = _context_class(os.environ.get("MUJOCO_GL", "").strip().lower())(
            PICTURE_WIDTH, PICTURE_HEIGHT
        )
        self._gl.make_current()
        self._model, self._data = model, mujoco.MjData(model)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 100)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False  # Slow without a GPU.
        self._view = mujoco.MjvCamera()
        x, y, z = CAMERA_OFFSET_M
        self._view.distance = math.hypot(x, y, z)
        self._view.azimuth = math.degrees(math.atan2(-y, -x))
        self._view.elevation = math.degrees(math.atan2(-z, math.hypot(x, y)))

    def picture(self, qpos: np.ndarray) -> np.ndarray:
        model, data = self._model, self._data
        data.qpos[:], self._view.lookat[:] = qpos, qpos[:3]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, self._view, everything, self._scene)
        self._gl.make_current()
        frame = mujoco.MjrRect(0, 0, PICTURE_WIDTH, PICTURE_HEIGHT)
        pixels = np.empty((PICTURE_HEIGHT, PICTURE_WIDTH, 3), np.uint8)
        mujoco.mjr_render(frame, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, frame, self._context)
        return pixels[::-1].copy()

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()

"""Pictures of a MuJoCo world, with no window and no display."""

from __future__ import annotations

import functools
import importlib
import math
import os
import subprocess
import sys
from typing import Any, Sequence

import mujoco
import numpy as np

from go2_policy.errors import Go2Error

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
    """Looks at a point from `offset_m` away, in the world frame."""

    def __init__(
        self, model: mujoco.MjModel, width: int, height: int, offset_m: Sequence[float], shadows: bool = False
    ) -> None:
        self._frame = mujoco.MjrRect(0, 0, width, height)
        self._gl = _context_class(os.environ.get("MUJOCO_GL", "").strip().lower())(width, height)
        self._gl.make_current()
        self._model, self._data = model, mujoco.MjData(model)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 100)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = shadows  # Slow without a GPU.
        self._view = mujoco.MjvCamera()
        x, y, z = offset_m
        self._view.distance = math.hypot(x, y, z)
        self._view.azimuth = math.degrees(math.atan2(-y, -x))
        self._view.elevation = math.degrees(math.atan2(-z, math.hypot(x, y)))

    def picture(self, qpos: np.ndarray) -> np.ndarray:
        self._data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, self._data)
        return self.draw(self._data, qpos[:3])

    def draw(self, data: mujoco.MjData, target_m: np.ndarray) -> np.ndarray:
        """A world whose kinematics are up to date."""
        model, frame = self._model, self._frame
        self._view.lookat[:] = target_m
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, self._view, everything, self._scene)
        self._gl.make_current()
        pixels = np.empty((frame.height, frame.width, 3), np.uint8)
        mujoco.mjr_render(frame, self._scene, self._context)
        mujoco.mjr_readPixels(pixels, None, frame, self._context)
        return pixels[::-1].copy()

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()

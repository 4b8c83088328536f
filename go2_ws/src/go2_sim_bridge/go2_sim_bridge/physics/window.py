"""MuJoCo's own window on a simulated robot."""

from __future__ import annotations

import logging
import os
import sys
import time
import warnings

import mujoco

from go2_policy.robot.description import BASE_LINK
from go2_sim_bridge.physics.body import Body

_FRAME_S = 1 / 30


def _has_display() -> bool:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return False
    import glfw

    # Left to find this out for itself, the viewer ends the whole process.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if not glfw.init():
            return False
        glfw.window_hint(glfw.VISIBLE, False)
        probe = glfw.create_window(1, 1, "", None, None)
        glfw.terminate()
    return bool(probe)


class Window:
    """Shows nothing where there is no display, and the simulation goes on once it has been closed."""

    def __init__(self, body: Body) -> None:
        self._world, self._viewer, self._next_frame_s = body.world, None, 0.0
        if not _has_display():
            logging.getLogger(__name__).warning("no display with OpenGL was found: running without a window")
            return
        from mujoco import viewer

        self._viewer = viewer.launch_passive(body.model, body.data, show_left_ui=False, show_right_ui=False)
        camera = self._viewer.cam
        camera.type, camera.trackbodyid = mujoco.mjtCamera.mjCAMERA_TRACKING, body.model.body(BASE_LINK).id
        camera.distance, camera.elevation, camera.azimuth = 2.0, -20.0, 130.0

    def update(self) -> None:
        if self._viewer and time.monotonic() >= self._next_frame_s and self._viewer.is_running():
            self._next_frame_s = time.monotonic() + _FRAME_S
            self._world.posed()
            self._viewer.sync()

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
            time.sleep(0.2)  # Its thread cannot be joined, and crashes if the interpreter ends under it.

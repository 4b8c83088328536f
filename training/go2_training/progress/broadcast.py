"""How a run shows its robots to `go2 watch`: by files in its folder, and only while one asks."""

from __future__ import annotations

import contextlib
import io
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_training.env.env import Go2Env

ASKING_FILE, FRAMES_FILE = ".watching", ".frames.npz"
ASK_EVERY_S = 1.0
MOST_ROBOTS = 16


class Broadcast:
    """Call `capture` after each step of a rollout, and `send` after its last. A GPU waits only in `send`."""

    def __init__(self, env: Go2Env, folder: Path) -> None:
        self._env, self._folder, self._watched = env, folder, False
        shown = min(env.count, MOST_ROBOTS)
        self._ids = torch.arange(shown, device=env.device) * env.count // shown  # From every kind of tile.
        self._frames: list[tuple[Tensor, ...]] = []

    def capture(self) -> None:
        if self._watched:
            ground, state = self._env.ground, self._env.state
            robots = state.robots.rows(self._ids)
            points_m = ground.scan_points(robots.position_m, robots.quat_wxyz)
            qpos = torch.cat([robots.position_m, robots.quat_wxyz, robots.q], 1)
            scan_m = torch.cat([points_m, ground.height(points_m)[..., None]], -1)
            self._frames.append((qpos, state.foot_contact[self._ids], state.commands[self._ids, :3], scan_m))

    def send(self, progress: str) -> None:
        frames, self._frames = self._frames, []
        try:
            self._watched = time.time() - (self._folder / ASKING_FILE).stat().st_mtime < 5 * ASK_EVERY_S
        except OSError:
            self._watched = False
        if frames and self._watched:
            config, file = self._env.config, io.BytesIO()
            qpos, contact, twist, scan_m = (torch.stack(each).cpu().numpy() for each in zip(*frames))
            about = {
                "dt": config.policy.dt,
                "progress": progress,
                "terrain": config.terrain.model_dump_json(),
            }
            np.savez(file, qpos=qpos, contact=contact, twist=twist, scan_m=scan_m, **about)  # type: ignore[arg-type]
            with contextlib.suppress(Go2Error):  # No picture is worth the run.
                write_atomic(self._folder / FRAMES_FILE, file.getvalue())

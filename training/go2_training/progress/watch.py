"""The browser view of a run's robots as they train."""

from __future__ import annotations

import contextlib
import math
import time
from functools import partial
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from go2_policy.errors import Go2Error
from go2_sim_bridge.view.pages import Pages, frames
from go2_sim_bridge.view.panel import Banner, Group, number, operate, switch
from go2_sim_bridge.view.scene import Drawing
from go2_sim_bridge.view.server import announce, serving
from go2_sim_bridge.view.stage import Stage
from go2_training.env.terrain import TerrainConfig
from go2_training.progress.broadcast import ASK_EVERY_S, ASKING_FILE, FRAMES_FILE

_PATIENCE_S, _SILENT_S = 120.0, 10.0
_APART_M = 2.0


class Receiver:
    """Call `update` for each frame. A rollout is spread over the time that the last one took to come.

    Attributes:
        rollout: What `Broadcast` last sent, or nothing yet.
        step: The one of its steps to show now.
    """

    def __init__(self, folder: Path) -> None:
        self._asking, self._frames = folder / ASKING_FILE, folder / FRAMES_FILE
        self.rollout: dict[str, Any] = {}
        self.step, self.heard_s = 0, time.monotonic()
        self._asked_s, self._period_s = -math.inf, 0.0

    def update(self) -> None:
        now_s = time.monotonic()
        if now_s - self._asked_s > ASK_EVERY_S:
            try:
                self._asking.touch()
            except OSError as error:
                raise Go2Error(
                    f"cannot ask the run for its robots: {self._asking}: {error.strerror}"
                ) from None
            self._asked_s = now_s
        with contextlib.suppress(FileNotFoundError), np.load(self._frames) as file:
            self.rollout, self._period_s, self.heard_s = dict(file), now_s - self.heard_s, now_s
            self._frames.unlink()
        if self.rollout:
            steps = len(self.rollout["qpos"])
            duration_s = max(min(self._period_s, _SILENT_S), steps * self.rollout["dt"])  # At most real time.
            self.step = min(int(steps * (now_s - self.heard_s) / duration_s), steps - 1)

    def close(self) -> None:
        for path in (self._asking, self._frames):
            with contextlib.suppress(OSError):
                path.unlink()


def _offsets_m(robots: int, terrain: TerrainConfig) -> np.ndarray:
    """On a plane all robots start in one place, so they are drawn on a grid."""
    rows, columns = np.divmod(np.arange(robots), math.ceil(math.sqrt(robots)))
    return np.column_stack([rows, columns, 0 * rows]) * _APART_M * (terrain.kind == "plane")


class Gallery:
    """What the page shows of a receiver's robots."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._robots = receiver, receiver.rollout["qpos"].shape[1]
        terrain = TerrainConfig.model_validate_json(str(receiver.rollout["terrain"]))
        self.stage, self._offsets_m = Stage(terrain.build(), self._robots), _offsets_m(self._robots, terrain)
        self._followed, self._scanned = 0, terrain.kind != "plane"

    def _now(self, name: str) -> np.ndarray:
        return self._receiver.rollout[name][self._receiver.step]

    def pose(self) -> tuple[np.ndarray, np.ndarray]:
        """Pose the stage. Gives where the followed robot is, and the height points to draw."""
        qpos, scan_m = self._now("qpos").copy(), self._now("scan_m") + self._offsets_m[:, None]
        qpos[:, :3] += self._offsets_m
        self.stage.pose(qpos, self._now("contact") > 0)
        points_m = scan_m.reshape(-1, 3) if self._scanned else np.zeros((0, 3))
        return qpos[self._followed, :3].astype(float), points_m

    def banner(self) -> Banner:
        silent = time.monotonic() - self._receiver.heard_s > _SILENT_S
        asked = "robot {}, asked for vx {:+.2f} vy {:+.2f} yaw {:+.2f}"
        lines = [
            str(self._receiver.rollout["progress"]),
            asked.format(self._followed + 1, *self._now("twist")[self._followed]),
            "no news of the run: it has ended, or is busy" if silent else "",
            "simulated · the jitter is exploration",
        ]
        return Banner("training", lines, alarm=silent)

    def panel(self) -> Group:
        rows = [
            number(
                "Robot",
                1,
                self._robots,
                self._followed + 1,
                lambda x: setattr(self, "_followed", round(x) - 1),
            ),
            switch("Height points", self._scanned, partial(setattr, self, "_scanned")),
        ]
        return Group("Show", rows)


def _updates(receiver: Receiver) -> Iterator[float]:
    for dt_s in frames():
        receiver.update()
        if receiver.rollout:
            yield dt_s
        elif time.monotonic() - receiver.heard_s > _PATIENCE_S:
            raise Go2Error(f"the run sent nothing for {_PATIENCE_S:g} s: watch it while it trains")


def watch(folder: Path, port: int) -> None:
    """Until Ctrl-C."""
    pages = Pages(())
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(Receiver(folder)) as receiver:
        updates = _updates(receiver)
        next(updates)
        gallery = Gallery(receiver)
        with serving(pages, port) as server:
            scene = Drawing(server, gallery.stage, distance=2.5)
            announce(server)
            for dt_s in updates:
                for event in pages.events():
                    with contextlib.suppress(Go2Error):
                        operate([gallery.panel(), scene.camera()], event.name, event.value)
                if pages.open:
                    focus_m, points_m = gallery.pose()
                    scene.show_points(points_m)
                    scene.draw(focus_m, dt_s, pages.all_have_gpus)
                    pages.show(gallery.banner(), [gallery.panel(), scene.camera()])

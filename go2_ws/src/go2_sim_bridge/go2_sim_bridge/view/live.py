"""The view of a running robot. It has a process of its own, so that it cannot hold up a control loop."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np
import viser

from go2_policy.control.status import Answer
from go2_sim_bridge.view.controls import KEYS, Controls
from go2_sim_bridge.view.fault_panel import add_mishaps
from go2_sim_bridge.view.pages import Pages
from go2_sim_bridge.view.plots import Plots
from go2_sim_bridge.view.scene import Scene
from go2_sim_bridge.view.server import announce, serving
from go2_sim_bridge.view.source import Report, Source
from go2_sim_bridge.view.stage import Stage
from go2_sim_bridge.view.widgets import Widgets, frames

_FRAMES_A_PLOT = 4
_STALE_S = 1.0
_NEXT_STEPS = {"stopped": "Reset stop, then Stand", "passive": "Stand", "standing": "Walk"}


class LiveView:
    """Unless it `drives`, it has no controls, and never calls the source but for a report."""

    def __init__(
        self,
        server: viser.ViserServer,
        pages: Pages,
        source: Source,
        stage: Stage,
        simulated: bool,
        drives: bool,
    ) -> None:
        self._pages, self._stage, self._simulated = pages, stage, simulated
        self._scene, widgets = (
            Scene(server, stage, distance=min(stage.model.nu / 12, 3.0)),
            Widgets(server.gui),
        )
        self._controls = Controls(widgets, pages, source, simulated) if drives else None
        if (controls := self._controls) and simulated:
            add_mishaps(
                widgets,
                inject=lambda fault: controls.tell(source.inject(fault)),
                refuse=lambda why: controls.tell(Answer(False, why)),
                quat_wxyz=stage.data.qpos[3:7],
            )
        panel = server.gui.add_panel()
        with panel.add_tab("Plots"):
            self._plots = Plots(server.gui, simulated)
        panel.dock_left()
        panel.set_width(290)
        self._frames, self._heard_s, self._posed = 0, time.monotonic(), False

    def update(self, report: Report, dt_s: float) -> None:
        if self._controls:
            self._controls.update(report)
        else:
            self._pages.presses.clear()
        samples = [sample for sample in report.samples if np.isfinite(sample.qpos).all()]
        self._plots.add(samples)
        if samples:
            contacts = np.append(samples[-1].foot_contact, np.zeros(4 * len(report.mates), bool))
            self._stage.pose(np.append(samples[-1].qpos, report.mates), contacts)
            self._heard_s, self._posed = time.monotonic(), True
        self._scene.mark(report.landmarks_m)
        if self._pages.open:
            if self._posed:
                self._scene.draw(self._stage.data.qpos[:3], dt_s, self._pages.all_have_gpus)
            if self._frames % _FRAMES_A_PLOT == 0:
                self._plots.draw()
                self._show(report)
            self._frames += 1

    def _show(self, report: Report) -> None:
        line, controls = report.line, self._controls
        stale = time.monotonic() - self._heard_s > _STALE_S
        where = "simulated" if self._simulated else "REAL ROBOT"
        lines = [
            line.reason,
            *line.warnings,
            "no news of the robot: the picture is old" if stale else "",
            " · ".join(filter(None, line.figures())),
            " · ".join(filter(None, (where, Path(report.policy).name, "" if controls else "read-only"))),
            controls.notice if controls else "",
            f"next: {_NEXT_STEPS[line.mode]}" if controls and line.mode in _NEXT_STEPS else "",
        ]
        alarm = stale or line.mode == "stopped"
        self._pages.show(line.mode.replace("_", " "), lines, alarm=alarm, stop=bool(controls))


def watch(source: Source, scene: str, port: int, simulated: bool, drives: bool, robots: int = 1) -> None:
    """Until the source ends."""
    stage, pages = Stage(scene, robots), Pages(KEYS if drives else ())
    with serving(pages, port) as server:
        view = LiveView(server, pages, source, stage, simulated, drives)
        announce(server)
        for dt_s in frames():
            if (report := source.report()) is None:
                return
            view.update(report, dt_s)

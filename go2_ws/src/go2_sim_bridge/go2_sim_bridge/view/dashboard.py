"""Everything on a live page but the scene: the banner, the panel and the plots."""

from __future__ import annotations

import contextlib
import math
import time
from dataclasses import replace
from typing import Sequence

from go2_policy.bundle.verdict import engine_name
from go2_policy.errors import Go2Error
from go2_sim_bridge.view.controls import Controls
from go2_sim_bridge.view.goal import Place
from go2_sim_bridge.view.pages import OLD_S, Event, Tab
from go2_sim_bridge.view.panel import Banner, Group, operate
from go2_sim_bridge.view.plots import Plots
from go2_sim_bridge.view.source import Report, RobotSource, policy_label


class Dashboard:
    """Unless it `drives`, it has no controls, and never calls the source. Call `update` first.

    `engine` is the simulator's, and None for a real robot.

    Attributes:
        heard_s: When the last sample came, by `time.monotonic`.
    """

    def __init__(self, source: RobotSource, engine: str | None, drives: bool) -> None:
        simulated = engine is not None
        self._where = f"simulated in {engine_name(engine)}" if engine else "REAL ROBOT"
        self._controls = Controls(source, simulated) if drives else None
        self._plots = Plots(simulated)
        self._plotted: list[Group] = []
        self._speed_m_s: float | None = None
        self.heard_s = self._time_s = 0.0

    @property
    def goal_m(self) -> list[Place]:
        return [self._controls.goal.drawn_m] if self._controls and self._controls.goal else []

    def update(
        self, report: Report, tabs: Sequence[Tab], events: Sequence[Event], clicked_m: Place | None = None
    ) -> None:
        self._report = report
        if self._controls:
            self._controls.update(report, tabs, events, clicked_m)
        for event in events:
            with contextlib.suppress(Go2Error):
                operate(self._plotted, event.name, event.value)
        self._plots.add(report.samples)
        if report.samples:
            self._speed_m_s, self.heard_s = math.hypot(*report.samples[-1].velocity[:2]), time.monotonic()
            self._time_s = report.samples[-1].time_s

    def banner(self) -> Banner:
        report, controls = self._report, self._controls
        line = replace(report.line, speed_m_s=self._speed_m_s)  # As plotted: in simulation, the true one.
        silent = time.monotonic() - self.heard_s > OLD_S
        next_step = controls.next_step() if controls else ""
        about = self._where, policy_label(line.policy), "" if controls else "read-only"
        lines = [
            line.reason,
            line.advice,
            *line.warnings,
            f"faults in force: {'; '.join(report.faults)}" if report.faults else "",
            f"to come (it is {self._time_s:.0f} s): {'; '.join(report.coming)}" if report.coming else "",
            "no news of the robot" if silent else "",
            *(controls.lines() if controls else ()),
            " · ".join(filter(None, line.figures())),
            " · ".join(filter(None, about)),
        ]
        title = line.mode.replace("_", " ") + ", fallen" * line.fallen
        alarm = silent or line.fallen or line.mode == "stopped"
        return Banner(title, lines, alarm, drives=bool(controls), next=next_step)

    def panel(self) -> list[Group]:
        return self._controls.panel() if self._controls else []

    def plots(self) -> list[Group]:
        self._plotted = self._plots.groups()
        return self._plotted

"""The last few seconds of velocity, footfalls, torque, and what the policy did."""

from __future__ import annotations

from collections import deque
from typing import Sequence

import numpy as np
import viser

from go2_policy.robot.joints import LEGS
from go2_sim_bridge.view.charts import COLOURS, SPAN_S, add_heading, add_plot
from go2_sim_bridge.view.policy_plots import PolicyPlots
from go2_sim_bridge.view.source import Sample

_FOOTFALL_SPAN_S = 2.0
_MOST_SAMPLES = 500
_ROWS = ("FL", "FR", "RL", "RR")


def footfalls(ages_s: np.ndarray, contacts: np.ndarray) -> str:
    """An SVG with a bar for each stance. `ages_s` rises to zero."""
    x = (30 + 250 * (1 + ages_s / _FOOTFALL_SPAN_S)).clip(30, 280)
    rows = []
    for row, leg in enumerate(_ROWS):
        edges = np.flatnonzero(np.diff(contacts[:, LEGS.index(leg)], prepend=False, append=False))
        spans, y = x[edges.clip(max=len(x) - 1)].reshape(-1, 2), 8 + 16 * row
        bars = "".join(f"M{start:.0f} {y}H{end:.0f}" for start, end in spans if end > start)
        rows.append(f'<text x="6" y="{y + 4}" font-size="11">{leg}</text>')
        rows.append(f'<path id="footfalls-{leg}" d="{bars}" stroke="#19bf59" stroke-width="12"/>')
    return f'<svg viewBox="0 0 290 66" fill="currentColor">{"".join(rows)}</svg>'


class Plots:
    def __init__(self, gui: viser.GuiApi, simulated: bool) -> None:
        self._samples: deque[Sample] = deque(maxlen=_MOST_SAMPLES)
        self._fresh = False
        solid = [{"stroke": colour, "width": 1.5} for colour in COLOURS]
        title = f"<b>Velocity</b>, {'true' if simulated else 'estimated'} and commanded (dashed)<br>"
        add_heading(gui, title, ("vx, m/s", "vy, m/s", "yaw, rad/s"))
        self._velocity = add_plot(gui, [*solid, *({**line, "dash": [5, 4]} for line in solid)], 0.5)
        add_heading(gui, f"<b>Footfalls</b>, last {_FOOTFALL_SPAN_S:g} s")
        self._footfalls = gui.add_html("")
        add_heading(gui, "<b>Torque</b>, N·m", ("hip", "thigh", "calf"))
        self._torque = add_plot(gui, solid, 5.0)
        self._leg = gui.add_dropdown("Leg", _ROWS)
        self._policy = PolicyPlots(gui)

    def add(self, samples: Sequence[Sample]) -> None:
        for sample in samples:
            if self._samples and sample.time_s < self._samples[-1].time_s:
                self._samples.clear()  # The robot's program has been restarted.
            self._samples.append(sample)
            self._fresh = True

    def draw(self) -> None:
        if not self._fresh:
            return
        self._fresh, now_s = False, self._samples[-1].time_s
        recent = [sample for sample in self._samples if sample.time_s >= now_s - SPAN_S]
        ages_s = np.array([sample.time_s for sample in recent]) - now_s
        velocities = np.array([(*sample.velocity, *sample.commanded) for sample in recent])
        torques_nm = np.array([sample.torque_nm for sample in recent]).reshape(-1, 4, 3)
        self._velocity.data = (ages_s, *velocities.T.copy())
        self._torque.data = (ages_s, *torques_nm[:, LEGS.index(self._leg.value)].T.copy())
        self._footfalls.content = footfalls(ages_s, np.array([sample.foot_contact for sample in recent]))
        self._policy.draw(ages_s, recent)

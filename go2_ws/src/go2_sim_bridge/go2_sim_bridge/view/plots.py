"""The last few seconds of velocity, footfalls, torque, and what the policy did."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import Sequence

import numpy as np

from go2_policy.robot.joints import LEGS
from go2_sim_bridge.view import charts
from go2_sim_bridge.view.panel import Group, buttons, picture
from go2_sim_bridge.view.source import Sample

_MOST_SAMPLES, _ACTIONS = 500, 12
_SOLID = [f'stroke="{colour}"' for colour in charts.COLOURS]
_DASHED = [f'{style} stroke-dasharray="50 40"' for style in _SOLID]
_RAINBOW = [f'stroke="hsl({360 * index // _ACTIONS} 70% 45%)"' for index in range(_ACTIONS)]


class Plots:
    def __init__(self, simulated: bool) -> None:
        self._samples: deque[Sample] = deque(maxlen=_MOST_SAMPLES)
        self._velocity = f"{'True' if simulated else 'Estimated'} velocity; dashed: command"
        self._leg = charts.LEG_ROWS[0]

    def add(self, samples: Sequence[Sample]) -> None:
        for sample in samples:
            if self._samples and sample.time_s < self._samples[-1].time_s:
                self._samples.clear()  # The robot's program has been restarted.
            self._samples.append(sample)

    def groups(self) -> list[Group]:
        if not self._samples:
            return []
        now_s = self._samples[-1].time_s
        recent = [sample for sample in self._samples if sample.time_s >= now_s - charts.SPAN_S]
        ages_s = np.array([sample.time_s for sample in recent]) - now_s
        velocities = np.array([(*sample.velocity, *sample.commanded) for sample in recent])
        contacts = np.array([sample.foot_contact for sample in recent])
        torques_nm = np.array([sample.torque_nm for sample in recent]).reshape(-1, 4, 3)
        actions = np.array([x.action if len(x.action) == _ACTIONS else np.zeros(_ACTIONS) for x in recent])
        chart = partial(charts.line_chart, ages_s)
        velocity = chart(velocities, _SOLID + _DASHED, 0.5, ("vx, m/s", "vy, m/s", "yaw, rad/s"))
        torque = chart(torques_nm[:, LEGS.index(self._leg)], _SOLID, 6.0, ("hip", "thigh", "calf"))
        legs = {leg: partial(setattr, self, "_leg", leg) for leg in charts.LEG_ROWS}
        footfalls = picture("footfalls", charts.footfalls(ages_s, contacts))
        groups = [
            Group(self._velocity, [picture("velocity", velocity)]),
            Group(f"Footfalls, last {charts.FOOTFALL_SPAN_S:g} s", [footfalls]),
            Group("Torque, N·m", [picture("torque", torque), buttons("Leg", legs, marked=self._leg)]),
            Group("Actions, in the policy's own units", [picture("actions", chart(actions, _RAINBOW, 1.0))]),
        ]
        sizes = np.array([len(sample.latent) for sample in recent])
        if sizes.any():
            kept = np.flatnonzero(sizes == sizes[sizes > 0][-1]).tolist()  # The policy may have changed.
            latents = charts.latent_chart(ages_s[kept], np.array([recent[index].latent for index in kept]))
            groups.append(Group("Latents, a row each", [picture("latents", latents)]))
        return groups

"""The report's plots, as SVG. Bundles are told apart by colour; no name of theirs is drawn."""

from __future__ import annotations

import io
from typing import Any, Sequence

import numpy as np
from matplotlib.figure import Figure

from go2_policy.robot.joints import JOINT_NAMES, LEGS
from go2_tools.evaluate import criteria
from go2_tools.evaluate.check import Check
from go2_tools.evaluate.metrics import suite
from go2_tools.evaluate.rollout import SAMPLE_S

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#555555",
    "#000000", "#8c510a", "#66a61e", "#e7298a", "#b8b800", "#01665e", "#bc80bd", "#aaaaaa",
)  # fmt: skip
_GUIDE: dict[str, Any] = {"color": "#888888", "linestyle": "--", "linewidth": 1}


def _panels(*titles: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    panels = figure.subplots(1, len(titles))
    for panel, title in zip(panels, titles):
        panel.set_title(title, fontsize=10, loc="left")
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=8)
    return figure, panels


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def tracking(checks: Sequence[Check]) -> bytes:
    figure, panels = _panels("Forward, m/s", "Leftward, m/s", "Turning, rad/s")
    for axis, panel in enumerate(panels):
        panel.axline((0, 0), slope=1, **_GUIDE)
        panel.set(xlabel="commanded", ylabel="achieved")
        for check, colour in zip(checks, COLOURS):
            runs = [x for x in suite(check.runs, "track", "speed") if x.trial.twist[axis] and not x.stop]
            wishes, got = [x.trial.twist[axis] for x in runs], [x.twist[:, axis] for x in runs]
            panel.errorbar(wishes, [x.mean() for x in got], [x.std() for x in got], fmt="o", ms=4, c=colour)
    return _svg(figure)


def delay(checks: Sequence[Check]) -> bytes:
    figure, panels = _panels("Chatter, rad/s", "Power, W", "Trials stopped, of 3")
    panels[0].axhline(criteria.WARN_CHATTER_RAD_S, **_GUIDE)
    for panel, key in zip(panels, ("chatter_rad_s", "power_w", "stops")):
        for check, colour in zip(checks, COLOURS):
            efforts = check.measures.delay_ms
            # Once a robot has fallen, the survivors' figures would flatter it.
            values = [getattr(x, key) if key == "stops" or not x.stops else np.nan for x in efforts.values()]
            panel.plot(list(efforts), values, "o-", ms=4, c=colour)
        panel.set(xlabel="delay, ms", xlim=(-3, 63), ylim=(0, None))
    panels[2].set(yticks=range(4), ylim=(-0.2, 3.2))
    return _svg(figure)


def joints(checks: Sequence[Check]) -> bytes:
    figure, panels = _panels("Peak torque, N·m", "Power, W", "Heat, share of that at peak torque")
    width = 0.8 / len(checks)
    for panel, key in zip(panels, ("peak_nm", "power_w", "heat")):
        for i, (check, colour) in enumerate(zip(checks, COLOURS)):
            values = [getattr(joint, key) for joint in check.measures.joints.values()]
            panel.bar(np.arange(len(values)) - 0.4 + (i + 0.5) * width, values, width, color=colour)
        panel.set_xticks(range(12), [" ".join(name.split("_")[:2]) for name in JOINT_NAMES], rotation=90)
    panels[2].axhline(criteria.WARN_HEAT, **_GUIDE)
    return _svg(figure)


def strides(checks: Sequence[Check]) -> bytes:
    figure, (knee, feet) = _panels("Front right knee's speed, rad/s", "Feet on the ground")
    time_s, height = np.arange(150) * SAMPLE_S, 0.8 / len(checks)
    for i, (check, colour) in enumerate(zip(checks, COLOURS)):
        (run,) = suite(check.runs, "real")
        if not run.stop:
            knee.plot(time_s, run.dq[: len(time_s), 2], c=colour, linewidth=1)
            for leg, down in enumerate(run.foot_contact[: len(time_s)].T):
                low = leg - 0.4 + i * height
                feet.fill_between(time_s, low, low + height, where=down, color=colour, linewidth=0)
    knee.set(xlabel="time, s")
    feet.set(xlabel="time, s", yticks=range(4), yticklabels=LEGS, ylim=(3.6, -0.6))
    return _svg(figure)

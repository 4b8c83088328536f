"""What the live plots share."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
import viser

SPAN_S = 5.0
COLOURS = ("#1c7ed6", "#f76707", "#7048e8")


def add_plot(gui: viser.GuiApi, lines: Sequence[dict[str, Any]], least: float) -> viser.GuiUplotHandle:
    ends = {"min": {"soft": -least, "mode": 1, "pad": 0.05}, "max": {"soft": least, "mode": 1, "pad": 0.05}}
    options: dict[str, Any] = {
        "series": ({}, *({"points": {"show": False}, **line} for line in lines)),
        "scales": {"x": {"time": False, "range": (-SPAN_S, 0.0)}, "y": {"range": ends}},
        "axes": ({"size": 26}, {"size": 40}),
        "legend": {"show": False},
        "padding": (8, 10, 0, 0),
    }
    return gui.add_uplot((np.array([-SPAN_S, 0.0]), *np.zeros((len(lines), 2))), height=130, **options)


def add_heading(gui: viser.GuiApi, title: str, names: Sequence[str] = ()) -> viser.GuiHtmlHandle:
    key = "".join(f' <span style="color:{colour}">{name}</span>' for name, colour in zip(names, COLOURS))
    return gui.add_html(f'<div style="font-size:12px;padding:2px 10px">{title}{key}</div>')

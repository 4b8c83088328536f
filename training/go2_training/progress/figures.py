"""Groups' curves and scores, as figures the width of a page."""

from __future__ import annotations

import io
import math
import textwrap
from typing import Any, Mapping, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from go2_tools.evaluate.plots import COLOURS
from go2_training.progress.compare import Run, unlike_tests
from go2_training.progress.tables import Row

_COLUMNS, _WIDTH_IN, _ROW_IN, _LINE_IN = 3, 7.0, 1.8, 0.17
# Names stay text, and journals refuse the Type 3 fonts that are the default.
_STYLE: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def _look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % 8], "linestyle": ("-", "--", ":", "-.")[index // 8 % 4]}


def _panels(titles: Sequence[str], names: Sequence[str], caption: str) -> tuple[Figure, list[Any]]:
    """Under a legend of `names`."""
    columns, across = min(_COLUMNS, len(titles)), max(1, 100 // (8 + max(map(len, names))))
    rows, lines = math.ceil(len(titles) / columns), math.ceil(len(names) / across)
    figure = Figure(figsize=(_WIDTH_IN, _ROW_IN * rows + _LINE_IN * (lines + 2)), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for panel, title in zip(panels, titles):
        panel.set_title("\n".join(textwrap.fill(line, 30) for line in title.replace("/", "/\n").splitlines()))
        panel.grid(axis="y", alpha=0.3)
    keys, labels = [Line2D([], [], **_look(i)) for i in range(len(names))], [f" {name}" for name in names]
    figure.legend(keys, labels, loc="outside upper center", ncol=across, frameon=False)
    figure.supxlabel(caption, fontsize=8)
    return figure, panels


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=160)
    return file.getvalue()


def band(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The samples, the mean and the standard deviation, as far as every curve goes."""
    x = min(curves, key=lambda curve: curve[0, -1])[0]
    values = np.array([np.interp(x, curve[0], curve[1], left=np.nan) for curve in curves])
    return x, values.mean(0), values.std(0, ddof=int(len(curves) > 1))


def curves_figure(groups: Mapping[str, Sequence[Run]], names: Sequence[str], kind: str) -> bytes:
    runs = [run for own in groups.values() for run in own]
    titles = [name + "\n(each in its own test)" * bool(unlike_tests(runs, name)) for name in names]
    caption = "Million samples" + ". The mean over seeds, ± one standard deviation" * (
        len(runs) > len(groups)
    )
    with rc_context(_STYLE):
        figure, panels = _panels(titles, list(groups), caption)
        for panel, name in zip(panels, names):
            for index, own in enumerate(groups.values()):
                if curves := [run.curves[name] for run in own if name in run.curves]:
                    (x, mean, std), look = band(curves), _look(index)
                    panel.plot(x / 1e6, mean, marker="." if len(x) < 10 else "", linewidth=1, **look)
                    panel.fill_between(x / 1e6, mean - std, mean + std, color=look["color"], alpha=0.2, lw=0)
        return _saved(figure, kind)


def scores_figure(rows: Sequence[Row]) -> bytes:
    caption = "Simulated. Each seed, and their mean with its 95 % confidence interval"
    with rc_context(_STYLE):
        figure, panels = _panels(list(rows[0].scores), [row.name for row in rows], caption)
        for panel, name in zip(panels, rows[0].scores):
            panel.set(xticks=[], xlim=(-0.6, len(rows) - 0.4))
            for index, row in enumerate(rows):
                spread, colour = row.scores[name], _look(index)["color"]
                if spread.values:
                    panel.errorbar(
                        index + 0.1, spread.mean, spread.interval, fmt="o", ms=4, capsize=3, c=colour
                    )
                    panel.plot(
                        [index - 0.1] * len(spread.values), spread.values, ".", ms=4, alpha=0.5, c=colour
                    )
        return _saved(figure, "pdf")

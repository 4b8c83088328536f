"""Groups' scores as tables for a spreadsheet, a web page and a paper."""

from __future__ import annotations

import csv
import io
import re
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from go2_tools.evaluate.spread import Spread

CAPTION = "Simulated. The mean over seeds, ± half the width of its 95 % confidence interval."
_LATEX = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "–": "--",
    # After a row's end, these would be read as part of it.
    "[": "{[}",
    "*": "{*}",
}


class Row(NamedTuple):
    """One group's."""

    name: str
    seeds: int
    scores: Mapping[str, Spread]


def cells(rows: Sequence[Row]) -> list[list[str]]:
    """The heading, then the rows. A figure that only some seeds have says how many."""

    def cell(spread: Spread, seeds: int) -> str:
        return str(spread) + f" (n={len(spread.values)})" * (0 < len(spread.values) < seeds)

    body = [[row.name, str(row.seeds), *(cell(x, row.seeds) for x in row.scores.values())] for row in rows]
    return [[" ".join(x.split()) for x in line] for line in (["Group", "Seeds", *rows[0].scores], *body)]


def as_csv(lines: Iterable[Sequence[Any]]) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets a leading quote."""
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        [re.sub(r"^(?=[-=+@\t\r])", "'", x) if isinstance(x, str) else x for x in line] for line in lines
    )
    return file.getvalue()


def summary_csv(rows: Sequence[Row]) -> str:
    body = (
        [row.name, name, len(x.values), x.mean, x.std, x.interval]
        for row in rows
        for name, x in row.scores.items()
    )
    return as_csv([["group", "score", "seeds", "mean", "std", "interval_95"], *body])


def markdown(rows: Sequence[Row]) -> str:
    head, *body = ([re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", x) for x in line] for line in cells(rows))
    lines = [head, ["---", *["---:"] * (len(head) - 1)], *body]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{CAPTION}\n"


def latex(rows: Sequence[Row]) -> str:
    """A tabular that needs no package. The units go on a line of their own, to keep it narrow."""
    head, *body = cells(rows)
    titles, units = zip(*(re.fullmatch(r"(.*?) ?(\([^()]*\))?", x).groups("") for x in head))  # type: ignore[union-attr]

    def line(texts: Sequence[str]) -> str:
        return " & ".join(x.translate(str.maketrans(_LATEX)) for x in texts) + r" \\"

    heading = [line(titles), *[line(units)] * any(units)]
    begin, rule = rf"\begin{{tabular}}{{l{'r' * (len(head) - 1)}}}", r"\hline"
    return "\n".join(
        [f"% {CAPTION}", begin, rule, *heading, rule, *map(line, body), rule, "\\end{tabular}\n"]
    )

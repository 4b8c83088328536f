"""One HTML page that needs no other file, no script and no network."""

from __future__ import annotations

import base64
from html import escape
from typing import Iterable, Sequence

from go2_policy.bundle.verdict import bundle_sha256, engine_name
from go2_policy.version import __version__
from go2_tools.evaluate import plots
from go2_tools.evaluate.check import Check
from go2_tools.evaluate.result import Result, Results, figure
from go2_tools.evaluate.trials import nominal

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 62rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin: 2rem 0 .2rem; font-size: 1.15rem } h3 { margin: 0; font-size: 1rem }
p { color: #57606a; margin: .2rem 0 .6rem } img { width: 100% } ul { padding-left: 1.1rem; margin: .5rem 0 }
.cards { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)) }
.cards div { border: 1px solid #d0d7de; border-radius: 6px; padding: .8rem }
.pass, .warn, .fail { color: #fff; border-radius: 4px; padding: 0 .45rem; float: right; margin-left: .5rem }
.pass { background: #1a7f37 } .warn { background: #9a6700 } .fail { background: #cf222e }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .2rem .6rem; border-bottom: 1px solid #e6e9ed }
td, tbody th { white-space: nowrap } th:first-child { text-align: left } tbody th { font-weight: normal }
pre { white-space: pre-wrap; font-size: .85rem; margin: 0 0 .5rem }
summary { cursor: pointer; margin: .5rem 0 }
"""
_PLOTS = (
    ("Tracking", "Mean and standard deviation on a level floor; the dashed line is perfect.", plots.tracking),
    ("Delay", "The worst of standing, 0.5 and 1 m/s. A line ends where a robot was stopped.", plots.delay),
    ("Strides", "At 1 m/s, or the trained top speed if that is less.", plots.strides),
    ("Joints", "The worst of the tracking and standing trials.", plots.joints),
)
_JOINT_COLUMNS = {
    "peak_nm": ("Peak, N·m", ".1f"),
    "rms_nm": ("RMS, N·m", ".1f"),
    "power_w": ("Power, W", ".1f"),
    "heat": ("Heat", ".1%"),
    "saturated": ("Saturated", ".1%"),
    "chatter_rad_s": ("Chatter, rad/s", ".2f"),
}


def _table(head_html: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{cell}</th>" for cell in head_html)
    body = "".join(
        f"<tr><th>{escape(label)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        for label, *cells in rows
    )
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _conditions(check: Result) -> str:
    base = nominal(check.hardware.dynamics)
    values = {"delay_ms": base.delay_ms, "floor_friction": base.friction}
    values.update(check.hardware.known())
    motors = "an actuator net" if check.hardware.actuator_net else "PD motors"
    return ", ".join([*(f"{key} {value}" for key, value in values.items()), motors])


def _card(check: Result, title_html: str) -> str:
    reasons = "".join(f"<li>{escape(reason)}</li>" for reason in check.reasons or ["Nothing found."])
    advice = "\n".join(check.advice())
    return (
        f'<div><h3><span class="{check.verdict}">{check.verdict}</span>{title_html}</h3><ul>{reasons}</ul>'
        f"<pre>{escape(advice)}</pre><p>{escape(_conditions(check))}</p>"
        f"<p>sha256 {bundle_sha256(check.bundle)[:12]}</p></div>"
    )


def _details(check: Check, title_html: str) -> str:
    joints = (
        [name, *(figure(getattr(joint, key), form) for key, (_, form) in _JOINT_COLUMNS.items())]
        for name, joint in check.measures.joints.items()
    )
    stops = (
        [run.trial.suite, f"{run.trial.level:g}", f"{run.stop_s:.1f}", run.stop]
        for run in check.runs
        if run.stop
    )
    return (
        f"<details><summary>{title_html}</summary>"
        f"{_table(['Joint', *(label for label, _ in _JOINT_COLUMNS.values())], joints)}<br>"
        f"{_table(['Trial stopped', 'Level', 'After, s', 'By'], stops)}</details>"
    )


def render(results: Sequence[Results], names: Sequence[str]) -> str:
    """A column, a card and a colour for each bundle in each engine."""
    checks = [check for own in results for check in own.engines.values()]
    places = [f"{name} in {engine_name(x)}" for name, own in zip(names, results) for x in own.engines]
    titles = [f'<span style="color:{c}">●</span>&nbsp;{escape(x)}' for x, c in zip(places, plots.COLOURS)]
    columns = [own.figures(engine) for own in results for engine in own.engines]
    labels = dict.fromkeys(label for column in columns for label in column)
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>go2 check: {escape(', '.join(names))}</title><style>{_STYLE}</style></head><body>",
        f"<h1>Pre-flight check</h1><p>Simulated by go2-stack {__version__}. "
        "A policy that fails in any engine fails. A pass does not prove a policy safe on a real robot.</p>",
        f'<section class="cards">{"".join(map(_card, checks, titles))}</section><h2>Figures</h2>',
        "<p>A limit marked * is the hardest that was tried. A dash means that no robot stayed up to be "
        "measured, or that the policy has no such gait.</p>",
        _table(["", *titles], ([label, *(column.get(label, "–") for column in columns)] for label in labels)),
    ]
    if walks := [check for check in checks if isinstance(check, Check)]:
        for heading, caption, plot in _PLOTS:
            image = f"data:image/svg+xml;base64,{base64.b64encode(plot(walks)).decode()}"
            parts.append(f'<h2>{heading}</h2><p>{caption}</p><img alt="{heading} plots" src="{image}">')
        parts += ["<h2>Every joint and every stop</h2>", *map(_details, walks, titles)]
    return "\n".join([*parts, "</body></html>"])

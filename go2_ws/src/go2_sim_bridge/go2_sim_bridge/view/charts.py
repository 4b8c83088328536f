"""The live plots' pictures, as SVG. Time runs to the right, and `ages_s` rises to zero."""

from __future__ import annotations

import base64
import io
from typing import Sequence

import numpy as np
from PIL import Image

from go2_policy.robot.joints import LEGS

SPAN_S, FOOTFALL_SPAN_S = 5.0, 2.0
COLOURS = ("#1c7ed6", "#f76707", "#7048e8")
LEG_ROWS = ("FL", "FR", "RL", "RR")
_LEFT, _WIDTH, _TOP, _HEIGHT = 30, 250, 18, 96
_SHADES = np.array([(28, 126, 214), (245, 245, 245), (247, 103, 7)])
_STALE_S = 0.25


def _svg(height: int, parts: Sequence[str]) -> str:
    return f'<svg viewBox="0 0 290 {height}" font-size="11" fill="currentColor">{"".join(parts)}</svg>'


def _x(ages_s: np.ndarray, span_s: float) -> np.ndarray:
    return _LEFT + _WIDTH * (1 + ages_s / span_s).clip(0, 1)


def _chart(names: Sequence[str], parts: Sequence[str]) -> str:
    key = "".join(f'<tspan fill="{colour}" dx="8">{name}</tspan>' for name, colour in zip(names, COLOURS))
    bottom = _TOP + _HEIGHT + 16
    times = [
        f'<text x="{x:.0f}" y="{bottom}" text-anchor="middle">{age_s:g} s</text>'
        for age_s, x in zip(np.arange(-SPAN_S, 1), np.linspace(_LEFT, _LEFT + _WIDTH, round(SPAN_S) + 1))
    ]
    return _svg(bottom + 3, [f'<text x="{_LEFT - 8}" y="10">{key}</text>', *times, *parts])


def line_chart(
    ages_s: np.ndarray, lines: np.ndarray, styles: Sequence[str], least: float, names: Sequence[str] = ()
) -> str:
    """`lines` is (samples, lines). The axis reaches ±`least`, doubled as often as they need."""
    lines = np.nan_to_num(lines, posinf=0.0, neginf=0.0)
    top = least * 2 ** np.ceil(np.log2(max(np.abs(lines).max() / least, 1.0)))
    parts = []
    for level, y in zip((top, 0.0, -top), (_TOP, _TOP + _HEIGHT // 2, _TOP + _HEIGHT)):
        parts.append(f'<path d="M{_LEFT} {y}h{_WIDTH}" stroke="#dee2e6"/>')
        parts.append(f'<text x="{_LEFT - 4}" y="{y + 4}" text-anchor="end">{level:g}</text>')
    x = _x(ages_s, SPAN_S)
    for y, style in zip(_TOP + _HEIGHT / 2 * (1 - lines.T / top), styles):
        tenths = " ".join(map(str, (10 * np.stack([x, y], 1)).astype(int).ravel().tolist()))
        parts.append(
            f'<polyline points="{tenths}" transform="scale(.1)" stroke-width="13" fill="none" {style}/>'
        )
    return _chart(names, parts)


def footfalls(ages_s: np.ndarray, contacts: np.ndarray) -> str:
    """A bar for each stance."""
    x, parts = _x(ages_s, FOOTFALL_SPAN_S), []
    for row, leg in enumerate(LEG_ROWS):
        edges = np.flatnonzero(np.diff(contacts[:, LEGS.index(leg)], prepend=False, append=False))
        spans, y = x[edges.clip(max=len(x) - 1)].reshape(-1, 2), 8 + 16 * row
        bars = "".join(f"M{start:.0f} {y}H{end:.0f}" for start, end in spans if end > start)
        parts.append(f'<text x="6" y="{y + 4}">{leg}</text>')
        parts.append(f'<path id="footfalls-{leg}" d="{bars}" stroke="#19bf59" stroke-width="12"/>')
    return _svg(66, parts)


def latent_map(ages_s: np.ndarray, latents: np.ndarray) -> np.ndarray:
    """Pixels with a row for each latent: blue at -1, orange at 1, and white where no policy ran."""
    columns_s = np.linspace(-SPAN_S, 0.0, _WIDTH)
    shown = np.searchsorted(ages_s, columns_s + 1e-9) - 1
    values = np.nan_to_num(latents[shown].T)
    pixels = np.stack([np.interp(values, (-1, 0, 1), shade) for shade in _SHADES.T], -1)
    pixels[:, (shown < 0) | (columns_s - ages_s[shown] > _STALE_S)] = 255
    return pixels.astype(np.uint8)


def latent_chart(ages_s: np.ndarray, latents: np.ndarray) -> str:
    png = io.BytesIO()
    Image.fromarray(latent_map(ages_s, latents)).save(png, "png")
    place = f'x="{_LEFT}" y="{_TOP}" width="{_WIDTH}" height="{_HEIGHT}" preserveAspectRatio="none"'
    data = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return _chart(("-1", "1"), [f'<image {place} style="image-rendering:pixelated" href="{data}"/>'])

"""The last few seconds of a policy's actions, and of its latents if it has any."""

from __future__ import annotations

from typing import Sequence

import numpy as np
import viser

from go2_sim_bridge.view.charts import SPAN_S, add_heading, add_plot
from go2_sim_bridge.view.source import Sample

_ACTIONS = 12
_WIDTH, _HEIGHT = 250, 96
_SHADES = np.array([(28, 126, 214), (245, 245, 245), (247, 103, 7)])
_STALE_S = 0.25


def latent_map(ages_s: np.ndarray, latents: np.ndarray) -> np.ndarray:
    """A picture with a row for each latent and time to the right: blue at -1, orange at 1, white for none."""
    columns_s = np.linspace(-SPAN_S, 0.0, _WIDTH)
    shown = np.searchsorted(ages_s, columns_s + 1e-9) - 1
    values = latents[shown].T.repeat(max(1, _HEIGHT // latents.shape[1]), 0)
    picture = np.stack([np.interp(np.nan_to_num(values), (-1, 0, 1), shade) for shade in _SHADES.T], -1)
    picture[:, (shown < 0) | (columns_s - ages_s[shown] > _STALE_S)] = 255
    return picture.astype(np.uint8)


class PolicyPlots:
    def __init__(self, gui: viser.GuiApi) -> None:
        self._heading = add_heading(gui, "<b>Latents</b>, a row each, from", ("-1", "to 1"))
        self._latents = gui.add_image(np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8), format="png")
        self._heading.visible = self._latents.visible = False
        add_heading(gui, "<b>Actions</b>, in the policy's own units")
        lines = [{"stroke": f"hsl({360 * index // _ACTIONS} 70% 45%)"} for index in range(_ACTIONS)]
        self._actions = add_plot(gui, lines, 1.0)

    def draw(self, ages_s: np.ndarray, samples: Sequence[Sample]) -> None:
        actions = [
            sample.action if len(sample.action) == _ACTIONS else np.zeros(_ACTIONS) for sample in samples
        ]
        self._actions.data = (ages_s, *np.array(actions, float).T.copy())
        sizes = np.array([len(sample.latent) for sample in samples])
        self._heading.visible = self._latents.visible = bool(sizes.any())
        if sizes.any():
            kept = np.flatnonzero(sizes == sizes[sizes > 0][-1]).tolist()  # The policy may have changed.
            self._latents.image = latent_map(
                ages_s[kept], np.array([samples[index].latent for index in kept])
            )

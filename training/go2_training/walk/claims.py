"""What a bundle may claim: the commands that its actor was trained on, and the postures that it follows."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.pipeline.commands import CommandSpec
from go2_policy.robot.description import FRONT_SIGNS, LEFT_SIGNS
from go2_training.env.state import State
from go2_training.env.terrain import TerrainConfig

POSTURES = ("body_height", "pitch", "roll", "stance_length", "stance_width", "swing_height")
FOLLOWED, IGNORED = 0.5, 0.25
"""The share of a change in a posture command that must show in the robot to win a claim, and to keep one."""
_MEMORY_SAMPLES, _LEAST_SAMPLES = 10000, 400
_SETTLED_S = 0.5


def _postures(state: State) -> tuple[Tensor, Tensor]:
    """What each robot does of `POSTURES`, up to a constant, and whether this instant shows it."""
    (x, y), down = state.foot_xy_m, state.gravity
    at_apex = ((state.gait.warped - 0.75).abs() < 0.05) * state.gait.stepping
    swinging = at_apex.sum(1)
    done = [
        state.body_height_m,
        down[:, 0].clamp(-1, 1).asin(),
        torch.atan2(-down[:, 1], -down[:, 2]),
        (x * like(FRONT_SIGNS, x)).sum(1) / 2,
        (y * like(LEFT_SIGNS, y)).sum(1) / 2,
        (state.foot_height_m * at_apex).sum(1) / swinging.clamp(min=1),
    ]
    settled = state.age * state.dt_s > _SETTLED_S
    if state.eased is not None:  # Nobody asks for a posture on a stair.
        settled = settled & ~state.eased
    return torch.stack(done), torch.stack([settled] * 5 + [settled & (swinging > 0)])


class Claims:
    """`parent` is what the policy that the run started from claimed."""

    def __init__(self, terrain: TerrainConfig, device: torch.device) -> None:
        slowed = terrain.kind != "plane" and "flat" not in terrain.columns
        self._top_speed_m_s = (terrain.max_speed_m_s if slowed else None) or math.inf
        self.parent: CommandSpec | None = None
        self._learned = False
        self._sums = torch.zeros(5, len(POSTURES), dtype=torch.float64, device=device)

    def observe(self, state: State) -> None:
        """Once after each iteration in which the actor learned."""
        done, shown = _postures(state)
        asked, done = torch.cat([state.command(name) for name in POSTURES], 1).T.double(), done.double()
        sums = torch.stack([torch.ones_like(asked), asked, done, asked * asked, asked * done]) * shown
        self._sums = self._sums * math.exp(-len(state.age) / _MEMORY_SAMPLES) + sums.sum(-1)
        self._learned = True

    def followed(self) -> dict[str, float]:
        """The slope of what the robots did against what was asked, of late, where there is enough to tell."""
        slopes = {}
        for name, (count, x, y, xx, xy) in zip(POSTURES, self._sums.T.tolist()):
            if count >= _LEAST_SAMPLES and xx - x * x / count > 1e-8 * count:
                slopes[name] = round((xy - x * y / count) / (xx - x * x / count), 2)
        return slopes

    def of(self, drawn: CommandSpec) -> CommandSpec:
        """Of the commands that training drew, those to claim."""
        followed, parent = self.followed(), self.parent
        ranges, gaits = {}, drawn.gaits
        if parent and not self._learned:
            gaits = tuple(gait for gait in gaits if gait in parent.gaits)
        for name, (low, high) in drawn.ranges.items():
            if name in ("vx", "vy"):
                low, high = max(low, -self._top_speed_m_s), min(high, self._top_speed_m_s)
            unproven = name in POSTURES and followed.get(name, 0.0) < FOLLOWED
            if unproven or (parent and not self._learned):
                least, most = (parent.ranges if parent else {}).get(name, (math.inf, -math.inf))
                low, high = max(low, least), min(high, most)
            if low <= high and followed.get(name, 1.0) >= IGNORED:
                ranges[name] = (low, high)
        return drawn.model_copy(update={"ranges": ranges, "gaits": gaits})

    def state_dict(self) -> dict[str, Any]:
        parent = self.parent and self.parent.model_dump(mode="json")
        return {"parent": parent, "learned": self._learned, "sums": self._sums}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.parent = saved["parent"] and CommandSpec.model_validate(saved["parent"])
        self._learned, self._sums = saved["learned"], saved["sums"].to(self._sums.device)

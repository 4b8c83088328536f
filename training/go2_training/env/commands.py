"""Draws each robot's commands, and tells the curriculum how well they were followed."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.arrays import columns, indices_like, like
from go2_policy.errors import Go2Error, known
from go2_policy.pipeline.commands import COMMANDS, GAITS, TIMING, TWIST, Command, CommandSpec, column_of
from go2_training.env.config import EnvConfig
from go2_training.env.curriculum import Curriculum
from go2_training.env.random import Random

_CREEP = (0.04, 0.2)  # The share of a command that a small one keeps.
_ASIDE = 0.1  # Likewise of vy and the yaw rate in a plain one: a driver steers a little, even on stairs.


class Commands:
    """`values` has a column for each of `names`. `terms` names the columns of what `score` is given.

    `uneven` tells the robots that are not on level ground.
    """

    def __init__(
        self, config: EnvConfig, terms: list[str], random: Random, uneven: Tensor | None = None
    ) -> None:
        self._terrain, self._uneven = config.terrain, uneven
        self._config, self._spec, self._random = config.commands, config.policy.commands, random
        self._interval = min(config.steps(config.commands.interval_s), config.steps(config.episode.length_s))
        count, device, self.names = config.count, random.device, self._spec.names
        self._defaults = torch.tensor(self._spec.vector(Command()), dtype=torch.float32, device=device)
        self.values = self._defaults.repeat(count, 1)

        ranges = {**dict(zip(self.names, zip(*[self._defaults.tolist()] * 2))), **self._spec.ranges}
        widest = {**ranges, **{name: axis.limit for name, axis in self._config.curriculum.items()}}
        if widest["frequency"][0] <= 0 or not 0 < widest["duty"][0] <= widest["duty"][1] < 1:
            raise Go2Error("env.policy.commands: frequency must be positive, and duty between 0 and 1")
        for name in self.names[TIMING]:
            ranges[name] = self._spec.ranges.get(name, (0.0, 1.0))
        self._low, self._high = like(list(ranges.values()), self.values).T
        claimed = {name: widest[name] for name in (*self._spec.ranges, *self._config.curriculum)}
        self._widest = self._spec.model_copy(update={"ranges": claimed})
        self._fixed = torch.tensor([name not in claimed for name in self.names], device=device)
        self._whole = [i for i, name in enumerate(self.names) if COMMANDS[name].whole]

        shares = {name: share for name, share in self._config.gait_shares.items() if share}
        self.gait_names = list(shares)
        self._shares = like(list(shares.values()), self.values)
        self._timings = like([self._spec.timing(name) for name in shares], self.values)
        self._top_speeds = like([self._spec.top_speed_m_s(name) for name in shares], self.values)
        if self._spec.top_speeds_m_s and self._config.gait_mode not in ("gaitwise", "balanced"):
            raise Go2Error(
                "env.policy.commands.top_speeds_m_s needs named gaits: remove it, or change gait_mode"
            )
        grids = len(shares) if self._config.gait_mode == "gaitwise" else 1
        self.curriculum = Curriculum(self._config.curriculum, ranges, grids, self._config.growth, random)
        gridded = [column_of(name, self.names) for name in self._config.curriculum]
        self._gridded = indices_like(gridded, self.values)
        self._gridded_twist = indices_like([column for column in gridded if column < 3], self.values)
        self._gaits, self._grids, self._bins = torch.full((3, count), -1, device=device)

        judged = [known("weighted reward term", name, terms) for name in self._config.thresholds]
        self._judged = indices_like([terms.index(name) for name in judged], self.values)
        self._is_cost = like([config.rewards.weights[name] < 0 for name in judged], self.values) > 0
        self._thresholds = like(list(self._config.thresholds.values()), self.values)
        self._scores = self.values.new_zeros(count, len(judged))

    def score(self, terms: Tensor) -> None:
        """Note one step's unweighted reward terms."""
        judged = columns(terms, self._judged)
        self._scores += torch.where(self._is_cost, 1 - judged, judged)

    def redraw(self, ids: Tensor) -> None:
        if len(self._judged):
            # Over the whole interval, so that an early fall is no success.
            passed, bins = (self._scores[ids] / self._interval > self._thresholds).all(1), self._bins[ids]
            self.curriculum.succeed(self._grids[ids].clamp(min=0), bins, passed & (bins >= 0))
        config, random, count = self._config, self._random, len(ids)
        gaits = random.choose(self._shares.expand(count, -1))
        uneven = None if self._uneven is None else self._uneven[ids, None]
        plain = None
        if uneven is not None and self._terrain.plain_share:
            plain = uneven & random.chance(self._terrain.plain_share, count, 1)
            gaits = gaits * ~plain[:, 0]
        grids = gaits if config.gait_mode == "gaitwise" else torch.zeros_like(gaits)
        values = random.uniform((self._low, self._high), count, len(self.names))
        for i in self._whole:  # Each as likely as any other.
            values[:, i] = random.uniform((self._low[i] - 0.499, self._high[i] + 0.499), count)
        bins, values[:, self._gridded] = self.curriculum.draw(grids)
        for i in self._whole:
            values[:, i] = values[:, i].round()
        timing = self._timing(values[:, TIMING], gaits)

        kept = ~random.chance(config.zero_axis_share, count, 3) & ~random.chance(
            config.standing_share, count, 1
        )
        twist = values[:, TWIST] * kept
        if self._spec.top_speeds_m_s:
            top = self._top_speeds[gaits]
            over = twist[:, 0].abs() > top
            twist[:, 0] = torch.where(
                over, twist[:, 0].sign() * top * random.uniform((0, 1), count), twist[:, 0]
            )
            kept[:, 0] &= ~over
        twist[:, :2] *= twist[:, :2].norm(dim=1, keepdim=True) > config.zero_below_m_s
        if config.small_share:
            small = random.chance(config.small_share, count, 1)
            twist, kept = torch.where(small, twist * random.uniform(_CREEP, count, 1), twist), kept & ~small
        if plain is not None:
            ahead = random.uniform((0.25, 1), count, 1) * (self._terrain.max_speed_m_s or self._high[0])
            ahead = torch.cat([ahead.clamp(max=self._high[0]), twist[:, 1:] * _ASIDE], 1)
            any_way = self._terrain.any_way_share
            straight = plain & ~random.chance(any_way, count, 1) if any_way else plain
            twist, kept = torch.where(straight, ahead, twist), kept & ~plain
        if uneven is not None and self._terrain.max_speed_m_s:
            speed = twist[:, :2].norm(dim=1, keepdim=True)
            top = torch.where(uneven, self._terrain.max_speed_m_s, torch.inf)
            twist = torch.where(speed > top, twist * top / speed * random.uniform((0.5, 1), count, 1), twist)
            kept &= top.isinf()
        by_default = random.chance(config.default_share, count, len(self.names)) | self._fixed
        if config.all_default_share:
            by_default |= random.chance(config.all_default_share, count, 1)
        if plain is not None:
            by_default |= plain
        if config.margin:
            values[:, TWIST], values[:, TIMING] = twist, timing
            excess = (self._widest.loads(values, ~by_default)[:, None] / config.margin).clamp(min=1)
            twist, kept = twist / excess, kept & (excess == 1)
        values = torch.where(by_default, self._defaults_for(twist), values)
        values[:, TWIST], values[:, TIMING] = twist, timing
        # Following a command that was made easier says nothing about its bin.
        bins.masked_fill_(~columns(kept, self._gridded_twist).all(1), -1)
        self.values = self.values.index_copy(0, ids, values)
        self._gaits[ids], self._grids[ids], self._bins[ids] = gaits, grids, bins
        self._scores.index_fill_(0, ids, 0.0)

    def _defaults_for(self, twist: Tensor) -> Tensor:
        if not self._spec.defaults_by_speed:
            return self._defaults
        defaults, speed = self._defaults.repeat(len(twist), 1), twist[:, :2].norm(dim=1)
        for name, points in self._spec.defaults_by_speed.items():
            column = self.names.index(name)
            defaults[:, column] = points[0][1]
            for (slow, start), (fast, end) in zip(points, points[1:]):
                defaults[:, column] += (end - start) * ((speed - slow) / (fast - slow)).clamp(0, 1)
        return defaults

    def _timing(self, drawn: Tensor, gaits: Tensor) -> Tensor:
        mode = self._config.gait_mode
        if mode == "exclusive":
            drawn = drawn * torch.eye(3, device=drawn.device)[self._random.choose(torch.ones_like(drawn))]
        elif mode != "free":
            # Within a quarter cycle of the gait, on its own axis; the pronk has none, so on all three.
            exact = self._timings[gaits]
            varies = (exact > 0) | (exact == 0).all(1, keepdim=True)
            drawn = (exact + (drawn / 2 - 0.25) * varies) % 1
        return (2 * drawn).round() / 2 % 1 if self._config.binary_phases else drawn

    def metrics(self) -> dict[str, float]:
        """For each gait, the range of the commands now given, and how much of its curriculum is open."""
        names = list(dict.fromkeys((*self.names[TWIST], *self._spec.own, *self._config.curriculum)))
        values, gaits = self.values.cpu()[:, list(map(self.names.index, names))], self._gaits.cpu()
        named, areas = (
            self._config.gait_mode in ("gaitwise", "balanced"),
            self.curriculum.weights.mean(1).tolist(),
        )
        metrics = {}
        for index, gait in enumerate(self.gait_names if named else ["all"]):
            metrics[f"commands/{gait}/open"] = areas[index % len(areas)]
            given = values[gaits == index] if named else values
            for name, column in zip(names, given.T if len(given) else ()):
                metrics[f"commands/{gait}/min_{name}"] = float(column.min())
                metrics[f"commands/{gait}/max_{name}"] = float(column.max())
        return metrics

    def trained(self) -> CommandSpec:
        """What a bundle may promise."""
        named = self._config.gait_mode in ("gaitwise", "balanced")
        ranges = {**self._spec.ranges, **self.curriculum.reached()}
        return self._spec.model_copy(
            update={"ranges": ranges, "gaits": tuple(self.gait_names if named else GAITS)}
        )

"""The part of a log that a fit uses: its liveliest two minutes, evenly sampled."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.recording.blocks import Samples
from go2_policy.recording.log import GAP_PERIODS, Flaws, read_log

KEPT_BLOCKS = 60
MOST_PERIOD_S = 0.0051
MOST_GAP_S = 0.05
LEAST_MOVING_S = 2.0
_MOVING_RAD_S = 0.4  # Over ten times a resting joint's noise.
_LEAST_RUN_S = 0.3
_HELD = ("q_des", "dq_des", "kp", "kd", "tau_des")


@dataclass
class Excerpt:
    """Unbroken runs of samples, end to end.

    Attributes:
        run: Which run each row is in.
        robot: real, simulated, or "" if the log does not say.
    """

    samples: Samples
    run: np.ndarray
    period_s: float
    robot: str
    warnings: list[str]

    def rows(self, seconds: float) -> int:
        return max(1, round(seconds / self.period_s))

    def inside(self, before: int, after: int) -> np.ndarray:
        """Which rows have that many neighbours in their own run."""
        run = np.pad(self.run, (before, after), constant_values=-1)
        return (run[: len(self.run)] == self.run) & (run[before + after :] == self.run)


def _moving(samples: Samples) -> np.ndarray:
    driven = (samples.kp > 0) | (samples.tau_des != 0)
    return ((abs(samples.dq) > _MOVING_RAD_S) & driven).any(1)


def _clock(samples: Samples) -> np.ndarray:
    """The robot's own, where it keeps time with the host's: arrival times jitter."""
    ticks_s = np.diff(samples.tick_s)
    agree = (ticks_s > 0) & (abs(ticks_s - np.diff(samples.time_s)) < MOST_GAP_S)
    return samples.tick_s if agree.mean() > 0.95 else samples.time_s


def _resample(samples: Samples, clock_s: np.ndarray, period_s: float) -> Samples:
    grid_s = np.arange(0, clock_s[-1] - clock_s[0] + 1e-6, period_s)
    position = np.interp(grid_s, clock_s - clock_s[0], np.arange(len(samples))).round(3)
    before, after = samples[position.astype(int)], samples[np.ceil(position).astype(int)]
    share = (position % 1)[:, None]
    for name in vars(samples).keys() - {"time_s", "tick_s", "quat_wxyz", *_HELD}:
        setattr(before, name, (1 - share) * getattr(before, name) + share * getattr(after, name))
    return before


def read_excerpt(path: Path, skip_bad: bool = False) -> Excerpt:
    """Raises Go2Error on NaN or a long gap, unless `skip_bad`, and on a log with nothing to fit."""
    flaws = Flaws()
    warnings: list[str] = []
    kept: list[tuple[int, int, Samples]] = []
    for number, block in enumerate(read_log(path)):
        flaws.see(block.samples)
        if not skip_bad and (flaws.bad_rows or flaws.longest_gap_s > MOST_GAP_S):
            raise Go2Error(f"{path}: {' and '.join(flaws.describe())}: add --skip-bad to fit the rest")
        warnings = (warnings + block.notes)[:20]
        sound = block.samples[block.samples.finite() & block.samples.quat_wxyz.any(1)]
        push = heapq.heappush if len(kept) < KEPT_BLOCKS else heapq.heappushpop
        push(kept, (int(_moving(sound).sum()), number, sound))
    samples = Samples.join([part for _, _, part in sorted(kept, key=lambda entry: entry[1])])
    if len(samples) < 100:
        raise Go2Error(f"{path} has only {len(samples)} sound rows: record ten seconds or more")
    if not (samples.kp.any() or samples.tau_des.any()):
        raise Go2Error(
            f"{path} has no command that drives a motor: record /lowcmd too, while the robot walks"
        )
    if not (samples.tau_est.any() and samples.accel.any()):
        raise Go2Error(f"{path}: tau_est or the accelerometer is always zero: log what the robot reports")

    clock_s = _clock(samples)
    steps_s = np.diff(clock_s)
    usual_s = np.quantile(steps_s, 0.7)
    period_s = round(float(steps_s[abs(steps_s) <= GAP_PERIODS * usual_s].mean()) * 2e3) / 2e3
    if not 0 < period_s <= MOST_PERIOD_S:
        raise Go2Error(f"{path} has a state every {1e3 * period_s:g} ms: a fit needs one every 1 to 5 ms")
    breaks = np.flatnonzero((steps_s < 0) | (steps_s > GAP_PERIODS * period_s)) + 1
    pieces = [x for x in np.split(np.arange(len(samples)), breaks) if len(x) * period_s >= _LEAST_RUN_S]
    if not pieces:
        raise Go2Error(f"{path} never goes {_LEAST_RUN_S} s without a gap: record it again, over a cable")
    runs = [_resample(samples[rows], clock_s[rows], period_s) for rows in pieces]
    samples = Samples.join(runs)
    moving_s = _moving(samples).sum() * period_s
    if moving_s < LEAST_MOVING_S:
        raise Go2Error(
            f"{path} has {'too little' if moving_s else 'no'} movement to fit ({moving_s:.1f} s of it): "
            "record a walk, or the routine of `go2 excite`"
        )
    run = np.repeat(np.arange(len(runs)), [len(x) for x in runs])
    warnings += [f"{flaw}; the fit goes around it" for flaw in flaws.describe()]
    return Excerpt(samples, run, period_s, block.about.get("robot", ""), warnings)

"""The part of a log that a fit uses: its liveliest two minutes, evenly sampled."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

import numpy as np

from go2_policy.arrays import Array
from go2_policy.errors import Go2Error
from go2_policy.logs.blocks import Block, Samples
from go2_policy.logs.log import GAP_PERIODS, Flaws, read_log
from go2_policy.logs.overview import Overview
from go2_policy.pipeline.torque import pd_torque, real_motor
from go2_policy.robot.description import GRAVITY_M_S2
from go2_policy.robot.rotations import gravity_in_body
from go2_tools.identify.pace import read_pace

KEPT_BLOCKS = 60
MOST_PERIOD_S, _SPARSE_S = 0.026, 0.0051
MOST_GAP_S = 0.1  # Healthy robots pause for up to 69 ms.
LEAST_MOVING_S = 2.0
MOVING_RAD_S = 0.4  # Over ten times a resting joint's noise.
_LEAST_RUN_S = 0.3
PACE_LEGS = ("FL", "FR", "RL", "RR")
_IMU = {"quat_wxyz", "gyro", "accel"}
COMMANDED = ("q_des", "dq_des", "kp", "kd", "tau_des")


@dataclass
class Excerpt:
    """Unbroken runs of samples, end to end.

    Attributes:
        run: Which run each row is in.
        robot: real, simulated, or "" if the log does not say.
        absent: The fields of `samples` that the log lacks. Speeds are then worked out from the angles.
        damaged: Part of the log was lost, or had to be left out.
    """

    samples: Samples
    run: np.ndarray
    period_s: float
    robot: str
    warnings: list[str]
    absent: frozenset[str]
    damaged: bool

    def has(self, name: str) -> bool:
        return name not in self.absent

    @property
    def sparse(self) -> bool:
        """Too much happens between two rows for their torques and speeds to tell of it."""
        return self.period_s > _SPARSE_S

    def targets(self, rows: np.ndarray, span: float = 1.0) -> np.ndarray:
        """The mean target over `span` rows, at most one, from each of these, which may be fractions."""
        q_des, rows = self.samples.q_des, rows.clip(0, len(self.run) - 1.001)
        before, share = rows.astype(int), ((rows % 1 + span - 1) / span).clip(0)[:, None]
        return (1 - share) * q_des[before] + share * q_des[before + 1]

    def torque(self, sent: Array, q: np.ndarray, dq: np.ndarray, q_des: Array = None) -> np.ndarray:
        """What the commands of the rows `sent` give in these states, within the motors' limits."""
        x = self.samples
        gains = x.kp[sent], x.kd[sent], x.dq_des[sent], x.tau_des[sent]
        return real_motor(pd_torque(x.q_des[sent] if q_des is None else q_des, q, dq, *gains), dq)

    def rows(self, seconds: float) -> int:
        return max(1, round(seconds / self.period_s))

    def inside(self, before: int, after: int) -> np.ndarray:
        """Which rows have that many neighbours in their own run."""
        run = np.pad(self.run, (before, after), constant_values=-1)
        return (run[: len(self.run)] == self.run) & (run[before + after :] == self.run)


def _moving(samples: Samples) -> np.ndarray:
    driven = (samples.kp > 0) | (samples.tau_des != 0)
    return ((abs(samples.dq) > MOVING_RAD_S) & driven).any(1)


def _clock(samples: Samples) -> np.ndarray:
    """The robot's own, where it keeps time with the host's: arrival times jitter."""
    ticks_s = np.diff(samples.tick_s)
    agree = (ticks_s > 0) & (abs(ticks_s - np.diff(samples.time_s)) < MOST_GAP_S / 2)
    return samples.tick_s if agree.mean() > 0.95 else samples.time_s


def _resample(samples: Samples, clock_s: np.ndarray, period_s: float) -> Samples:
    grid_s = np.arange(0, clock_s[-1] - clock_s[0] + 1e-6, period_s)
    position = np.interp(grid_s, clock_s - clock_s[0], np.arange(len(samples))).round(3)
    before, after = samples[position.astype(int)], samples[np.ceil(position).astype(int)]
    share = (position % 1)[:, None]
    for name in vars(samples).keys() - {"time_s", "tick_s", "quat_wxyz", *COMMANDED}:
        setattr(before, name, (1 - share) * getattr(before, name) + share * getattr(after, name))
    return before


def _completed(block: Block, path: Path, kp: float | None, kd: float | None) -> Samples:
    """With the gains that the user gave, and speeds to tell its liveliness by."""
    samples = block.samples
    for name, gain in (("kp", kp), ("kd", kd)):
        if (name in block.absent) == (gain is None):
            cure = f"give them with --{name}" if gain is None else f"leave out --{name}"
            raise Go2Error(f"{path} holds {'no' if gain is None else 'its own'} {name} gains: {cure}")
        if gain is not None:
            setattr(samples, name, np.full_like(samples.q, gain))
    if "dq" in block.absent and len(samples) > 1:
        samples.dq = np.nan_to_num(
            np.gradient(samples.q, axis=0) / np.gradient(samples.time_s).clip(1e-4)[:, None]
        )
    return samples


def read_excerpt(
    path: Path,
    skip_bad: bool = False,
    kp: float | None = None,
    kd: float | None = None,
    legs: Sequence[str] = PACE_LEGS,
    overview: Overview | None = None,
) -> Excerpt:
    """Raises Go2Error on NaN or a long gap, unless `skip_bad`, and on a log with nothing to fit.

    An `overview` is shown the whole log on the way, which must then have every column.
    """
    flaws = Flaws()
    warnings: list[str] = []
    kept: list[tuple[int, int, Samples]] = []
    pace = path.suffix.lower() == ".pt" and not overview
    for number, block in enumerate(read_pace(path, legs) if pace else read_log(path, partial=not overview)):
        if overview:
            overview.see(block)
        block.samples = _completed(block, path, kp, kd)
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
    absent = block.absent | {name for name in ("tau_est", "accel") if not getattr(samples, name).any()}
    if absent & _IMU:
        absent |= _IMU
        samples.quat_wxyz[:], samples.gyro[:], samples.accel[:] = (1, 0, 0, 0), 0, (0, 0, GRAVITY_M_S2)

    clock_s = _clock(samples)
    steps_s = np.diff(clock_s)
    usual_s = np.quantile(steps_s, 0.7)
    period_s = round(float(steps_s[abs(steps_s) <= GAP_PERIODS * usual_s].mean()) * 2e3) / 2e3
    if not 0 < period_s <= MOST_PERIOD_S:
        raise Go2Error(f"{path} has a state every {1e3 * period_s:g} ms: a fit needs one every 1 to 25 ms")
    breaks = np.flatnonzero((steps_s < 0) | (steps_s > GAP_PERIODS * period_s)) + 1
    pieces = [x for x in np.split(np.arange(len(samples)), breaks) if len(x) * period_s >= _LEAST_RUN_S]
    if not pieces:
        raise Go2Error(f"{path} never goes {_LEAST_RUN_S} s without a gap: record it again, over a cable")
    runs = [_resample(samples[rows], clock_s[rows], period_s) for rows in pieces]
    for each in runs if "dq" in absent else ():
        each.dq = np.gradient(each.q, period_s, axis=0)
    samples = Samples.join(runs)
    # Over a whole log the trunk does not accelerate, but real accelerometers read gravity 2 to 5 % low.
    share = -(gravity_in_body(samples.quat_wxyz) * samples.accel).sum(1).mean() / GRAVITY_M_S2
    samples.accel /= np.clip(share, 0.9, 1.1)
    moving_s = _moving(samples).sum() * period_s
    if moving_s < LEAST_MOVING_S:
        raise Go2Error(
            f"{path} has {'too little' if moving_s else 'no'} movement to fit ({moving_s:.1f} s of it): "
            "record a walk, or the routine of `go2 excite`"
        )
    run = np.repeat(np.arange(len(runs)), [len(x) for x in runs])
    damaged = bool(warnings or flaws.bad_rows or flaws.longest_gap_s > MOST_GAP_S)
    warnings += [f"{flaw}; that part is left out" for flaw in flaws.describe()]
    warnings += ["the log has no IMU, so the trunk is taken to hang level and still"] * ("accel" in absent)
    return Excerpt(samples, run, period_s, block.about.get("robot", ""), warnings, absent, damaged)

"""From runs to figures. A figure is None where no robot kept going to give it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Sequence

import numpy as np

from go2_policy.pipeline.commands import COLUMN, COMMAND_NAMES, TIMING
from go2_policy.pipeline.gait import gait_state
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.robot.joints import JOINT_NAMES, TORQUE_LIMIT_NM
from go2_tools.evaluate.responses import directions_followed, ranges_followed
from go2_tools.evaluate.rollout import SAMPLE_S, Run
from go2_tools.evaluate.trials import DELAYS_MS, STAIR_STEPS

CHATTER_ABOVE_HZ = 10.0
_SAGGING_M = 0.2  # Lower than this, the knees drag.
_CLEAR_M = 0.4  # With its trunk this far past an obstacle, the hind feet are over.
LADDERS = {
    "delay": "delay_ms",
    "push": "push_m_s",
    "friction": "friction",
    "payload": "payload_kg",
    "strength": "motor_strength",
    "slope": "slope_deg",
    "stairs": "stair_m",
    "platform": "platform_m",
    "speed": "speed_m_s",
}


@dataclass
class Tracking:
    """`followed` is the achieved share of the command: 1 is right, 0 no motion, negative the wrong way."""

    linear_rmse_m_s: float | None
    yaw_rmse_rad_s: float | None
    linear_followed: float | None
    yaw_followed: float | None


@dataclass
class Effort:
    """Of some runs: how many were stopped, and the worst figures of the others."""

    stops: int
    chatter_rad_s: float | None
    power_w: float | None
    saturated: float | None


@dataclass
class Joint:
    """The worst over the ordinary runs. `heat` is a share of the winding loss at peak torque."""

    peak_nm: float
    rms_nm: float
    power_w: float
    heat: float
    saturated: float
    chatter_rad_s: float


@dataclass
class Measures:
    """All that a check measures.

    Attributes:
        limits: Each ladder's last level before its first failure.
        ladder_tops: Each ladder's hardest level.
        directions: The best share of a velocity command achieved, for each claimed direction.
        commands: The share of its range that each other claimed command moves the robot through.
    """

    tracking: Tracking
    standing_drift_m: float | None
    limits: dict[str, float | None]
    ladder_tops: dict[str, float]
    delay_ms: dict[int, Effort]
    motors: dict[str, Effort]
    gait_match: dict[str, float | None]
    directions: dict[str, float]
    commands: dict[str, float | None]
    joints: dict[str, Joint]
    odometry_rmse_m_s: float | None
    odometry_drift: float | None


def suite(runs: Sequence[Run], *names: str) -> list[Run]:
    return [run for run in runs if run.trial.suite in names]


def _upright(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if not run.stop]


def _over(runs: Sequence[Run], figure: Callable[[Run], float], reduce: Callable = np.max) -> float | None:
    values = [figure(run) for run in _upright(runs)]
    return float(reduce(values)) if values else None


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def chatter(dq: np.ndarray) -> np.ndarray:
    """Each joint's RMS speed at frequencies that no gait needs, rad/s."""
    spectrum = np.fft.rfft(dq, axis=0)
    spectrum[np.fft.rfftfreq(len(dq), SAMPLE_S) < CHATTER_ABOVE_HZ] = 0.0
    return np.fft.irfft(spectrum, len(dq), axis=0).std(0)


def _followed(runs: Sequence[Run], axes: slice) -> float | None:
    pairs = [(run.twist.mean(0)[axes], run.trial.twist[axes]) for run in _upright(runs)]
    asked = sum(wish @ wish for _, wish in pairs)
    return float(sum(got @ wish for got, wish in pairs) / asked) if asked else None


def tracking_of(runs: Sequence[Run]) -> Tracking:
    def rmse(axes: slice) -> float | None:
        return _over(
            runs, lambda run: _rms(np.linalg.norm((run.twist - run.trial.twist)[:, axes], axis=1)), _rms
        )

    linear, yaw = slice(0, 2), slice(2, 3)
    return Tracking(rmse(linear), rmse(yaw), _followed(runs, linear), _followed(runs, yaw))


def copes(run: Run) -> bool:
    trial = run.trial
    if run.stop or trial.suite == "push":
        return not run.stop
    if trial.course:
        end_m = max(box.corners_m()[:, 0].max() for box in trial.course)
        return bool(run.position_m[-1, 0] > end_m + _CLEAR_M)
    if trial.suite == "stairs":
        return run.footing_m > (STAIR_STEPS - 0.5) * trial.stair_m - 0.01  # Feet sink a little.
    if trial.suite in ("payload", "strength") and run.position_m[:, 2].mean() < _SAGGING_M:
        return False
    vx = trial.twist[0]
    allowed = max((0.2 if trial.suite == "speed" else 0.4) * abs(vx), 0.15)
    return bool(abs(run.velocity[:, 0].mean() - vx) <= allowed)


def limit(runs: Sequence[Run]) -> float | None:
    reached = None
    for level in dict.fromkeys(run.trial.level for run in runs):
        if not all(copes(run) for run in runs if run.trial.level == level):
            break
        reached = level
    return reached


def _effort(runs: Sequence[Run]) -> Effort:
    return Effort(
        len(runs) - len(_upright(runs)),
        _over(runs, lambda run: _rms(chatter(run.dq))),
        _over(runs, lambda run: run.power_w.sum()),
        _over(runs, lambda run: run.saturated.max()),
    )


def gait_match(run: Run, spec: PolicySpec) -> float:
    """The share of foot contacts that are as the gait asks, at the best lag. Chance is a half."""
    command = spec.commands.vector(run.trial.command)
    cycle = np.arange(len(run.foot_contact))[:, None] * SAMPLE_S * command[COLUMN["frequency"]]
    states = (gait_state(cycle + lag, command[None], spec.gait) for lag in np.arange(0, 1, 0.02))
    return float(max(((state.warped < 0.5) == run.foot_contact).mean() for state in states))


def _joints(runs: Sequence[Run]) -> dict[str, Joint]:
    rows = [
        (x.peak_nm, x.rms_nm, x.power_w, (x.rms_nm / TORQUE_LIMIT_NM) ** 2, x.saturated, chatter(x.dq))
        for x in _upright(runs)
    ]
    return dict(zip(JOINT_NAMES, (Joint(*row) for row in np.max(rows, 0).T.tolist()))) if rows else {}


def _travel_m(positions: np.ndarray) -> np.ndarray:
    return positions[-1, :2] - positions[0, :2]


def _odometry_drift(run: Run) -> float:
    walked_m = np.linalg.norm(np.diff(run.position_m[::50, :2], axis=0), axis=1).sum()
    missed_m = np.linalg.norm(_travel_m(run.estimated_position_m) - _travel_m(run.position_m))
    return float(missed_m / max(walked_m, 1.0))


def measure(runs: Sequence[Run], spec: PolicySpec) -> Measures:
    track, delayed = suite(runs, "track"), suite(runs, "delay")
    return Measures(
        tracking=tracking_of(track),
        standing_drift_m=_over(
            suite(runs, "stand"), lambda x: float(np.linalg.norm(_travel_m(x.position_m)))
        ),
        limits={key: limit(suite(runs, name)) for name, key in LADDERS.items()},
        ladder_tops={
            key: suite(runs, name)[-1].trial.level for name, key in LADDERS.items() if suite(runs, name)
        },
        delay_ms={ms: _effort([run for run in delayed if run.trial.level == ms]) for ms in DELAYS_MS},
        motors={kind: _effort(suite(runs, kind)) for kind in ("ideal", "real")},
        gait_match={
            run.trial.command.gait or f"{run.trial.varied} {run.trial.level:g}": _over(
                [run], lambda x: gait_match(x, spec)
            )
            for run in runs
            if run.trial.suite == "gait" or run.trial.varied in COMMAND_NAMES[TIMING]
        },
        directions=directions_followed(suite(runs, "track", "command")),
        commands=ranges_followed(suite(runs, "command")),
        joints=_joints(suite(runs, "track", "stand")),
        odometry_rmse_m_s=_over(
            track, lambda x: _rms(np.linalg.norm(x.estimated_velocity - x.velocity, axis=1)), _rms
        ),
        odometry_drift=_over([run for run in track if run.trial.twist[:2].any()], _odometry_drift, np.mean),
    )

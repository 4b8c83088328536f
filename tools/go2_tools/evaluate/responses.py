"""How far a robot does what each of its bundle's commands asks."""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np

from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, rpy_from_quat
from go2_tools.evaluate.rollout import SAMPLE_S, Run

_LEAST_COMMAND = 0.1  # m/s or rad/s. Many policies are trained to stand below this.
_DIRECTIONS = (("walk backward", "walk forward"), ("step right", "step left"), ("turn right", "turn left"))


def _feet_m(run: Run) -> np.ndarray:
    return foot_kinematics(run.q)[0]


def _lifts_m(run: Run) -> np.ndarray:
    """Each foot's height over the lowest that it comes."""
    z_m = run.position_m[:, 2:] + body_to_world(run.quat_wxyz[:, None], _feet_m(run))[..., 2]
    return z_m - z_m.min(0)


def _frequency_hz(run: Run) -> float:
    lifts_m, size = _lifts_m(run), 8 * len(run.q)
    spectrum = abs(np.fft.rfft(lifts_m - lifts_m.mean(0), size, axis=0)).sum(1)
    return np.fft.rfftfreq(size, SAMPLE_S)[spectrum.argmax()]


# What each command sets, give or take a constant. `aux` means nothing, and `gait_match` judges the timings.
_EFFECTS: dict[str, Callable[[Run], float]] = {
    "body_height": lambda run: run.position_m[:, 2].mean(),
    "roll": lambda run: rpy_from_quat(run.quat_wxyz)[:, 0].mean(),
    "pitch": lambda run: rpy_from_quat(run.quat_wxyz)[:, 1].mean(),
    "frequency": _frequency_hz,
    "duty": lambda run: run.foot_contact.mean(),
    "swing_height": lambda run: np.percentile(_lifts_m(run), 98, axis=0).mean(),
    "stance_width": lambda run: _feet_m(run)[..., 1].mean(0) @ (-0.5, 0.5, -0.5, 0.5),
    "stance_length": lambda run: _feet_m(run)[..., 0].mean(0) @ (0.5, 0.5, -0.5, -0.5),
}


def velocity_followed(run: Run) -> tuple[str, float] | None:
    """For a run that was told to move along one axis: which way, and the share that it achieved."""
    wish = run.trial.twist
    axis = int(abs(wish).argmax())
    alone = np.count_nonzero(wish) == 1 and run.trial.varied in ("", "vx", "vy", "yaw_rate")
    if run.stop or not alone or abs(wish[axis]) < _LEAST_COMMAND:
        return None
    return _DIRECTIONS[axis][int(wish[axis] > 0)], float(run.twist[:, axis].mean() / wish[axis])


def directions_followed(runs: Sequence[Run]) -> dict[str, float]:
    best: dict[str, float] = {}
    for direction, share in filter(None, map(velocity_followed, runs)):
        best[direction] = max(share, best.get(direction, share))
    return best


def ranges_followed(runs: Sequence[Run]) -> dict[str, float | None]:
    """From the runs at both ends of a command's range: the change in the robot, over that in the command."""
    shares: dict[str, float | None] = {}
    for name, effect in _EFFECTS.items():
        ends = [run for run in runs if run.trial.varied == name]
        if len(ends) == 2:
            low, high = ends
            asked = high.trial.level - low.trial.level
            shares[name] = None if low.stop or high.stop else float((effect(high) - effect(low)) / asked)
    return shares

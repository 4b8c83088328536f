"""The one test that `go2 compare` puts every run's bundle to, whatever it was trained on."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import Command
from go2_tools.evaluate import get_up
from go2_tools.evaluate.rollout import Run, simulate
from go2_tools.evaluate.skill import STARTS, check_skill
from go2_tools.evaluate.trials import TWISTS, Trial, nominal

SECONDS = 6.0
SPEED_ERROR, TURNING_ERROR, FALLS = "Speed error (m/s)", "Turning error (rad/s)", "Falls (%)"
_PUSH_M_S = 1.5


def _hardships(walk: Trial) -> list[Trial]:
    pushes = [
        replace(walk, push_m_s=(_PUSH_M_S * x, _PUSH_M_S * y), push_at_s=3.0 + 0.09 * i)
        for i, (x, y) in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)])
    ]
    return [
        *pushes,
        replace(walk, delay_ms=40),
        replace(walk, friction=0.3),
        replace(walk, payload_kg=walk.payload_kg + 6),
        replace(walk, strength=tuple(0.7 * x for x in walk.strength)),
    ]


def rmse(runs: list[Run], axes: slice) -> float:
    """Of the twist. A robot that was stopped counts as one that stands still."""
    errors = [(np.zeros((1, 3)) if run.stop else run.twist) - run.trial.twist for run in runs]
    return float(np.sqrt(np.mean([np.square(error[:, axes]).sum(1).mean() for error in errors])))


def walk_test(
    bundle: Bundle, hardware: Hardware, engine: str = "mujoco", scene: str | None = None
) -> dict[str, float | None]:
    trials = [Trial(command=Command(*twist)) for twist in TWISTS]
    trials += _hardships(replace(nominal(hardware.dynamics), command=Command(0.5)))
    runs = simulate(bundle, trials, None, hardware, SECONDS, engine=engine, ground=scene)
    plain, hard = runs[: len(TWISTS)], runs[len(TWISTS) :]
    powers_w = [run.power_w.sum() for run in plain if not run.stop]
    return {
        SPEED_ERROR: rmse(plain, slice(0, 2)),
        TURNING_ERROR: rmse(plain, slice(2, 3)),
        "Power (W)": float(np.mean(powers_w)) if powers_w else None,
        "Speed error, disturbed (m/s)": rmse(hard, slice(0, 2)),
        FALLS: 100 * sum(bool(run.stop) for run in runs) / len(runs),
    }


def common_test(
    bundle: Bundle, engine: str = "mujoco", scene: str | None = None, dynamics: Path | None = None
) -> dict[str, float | None]:
    """On the nominal robot, unless `dynamics` are given. Getting up and a skill have their own check's."""
    hardware = Hardware().with_files(dynamics, None)
    if not bundle.spec.behaviour:
        return walk_test(bundle, hardware, engine, scene)
    if scene:
        raise Go2Error(f"{bundle.spec.behaviour} is tested on a level floor: leave out --scene")
    limits = load_limits().for_bundle(bundle.spec)
    if bundle.spec.is_skill:
        successes = check_skill(bundle, limits, hardware, engine).measures.successes
        return {f"Success {condition} (%)": 100 * count / STARTS for condition, count in successes.items()}
    found = get_up.measure(bundle, limits, hardware, engine=engine)
    return {
        "Up (%)": 100 * found.stood,
        "Time (s)": found.median_time_s,
        "Fastest joint (rad/s)": found.joint_rad_s,
    }

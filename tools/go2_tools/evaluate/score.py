"""The figures on a policy's card: longer ladders than a check's, on a model that no training uses."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Callable, Iterator, Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.sources import map_readers
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world
from go2_policy.terrain.shapes import Box
from go2_tools.evaluate.metrics import chatter, copes, gait_match, limit, suite, tracking_of
from go2_tools.evaluate.result import figure
from go2_tools.evaluate.rollout import Run, simulate
from go2_tools.evaluate.trials import Trial, across, plan
from go2_tools.evaluate.unitree_model import unitree_robot

STARTS, ENOUGH = 10, 9
RISERS, TREAD_M = 10, 0.28
THRESHOLD_M = 0.06

_WALK = Trial(command=Command(0.5, 0.0, 0.0))
_SMALL = ((0.05, 0, 0), (-0.05, 0, 0), (0, 0.05, 0), (0, 0, 0.05), (0, 0, -0.05))
_RISES_M = (0.06, 0.1, 0.14, 0.17, 0.2, 0.22)
_PLATFORMS_M = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
_STAIRS_S, _PLATFORM_S, _THRESHOLD_S = 24.0, 10.0, 10.0

Simulate = Callable[[Sequence[Trial], float], "list[Run]"]


@dataclass
class Score:
    """Each figure by its key: a label, a value, and how to print it."""

    rows: dict[str, tuple[str, float | None, str, str]] = field(default_factory=dict)

    def add(self, key: str, label: str, value: float | None, form: str = "g", unit: str = "") -> None:
        self.rows[key] = label, None if value is None else float(value), form, unit

    def figures(self) -> dict[str, str]:
        return {label: figure(*rest) for label, *rest in self.rows.values()}  # type: ignore[arg-type]

    def values(self) -> dict[str, float | None]:
        return {key: row[1] for key, row in self.rows.items()}


def staircase(start_m: float, rise_m: float, landing_m: float = 1.2) -> tuple[Box, ...]:
    """Up and down again."""
    end_m = start_m + 2 * (RISERS - 1) * TREAD_M + landing_m
    return tuple(across(start_m + i * TREAD_M, end_m - i * TREAD_M, (i + 1) * rise_m) for i in range(RISERS))


def platform(start_m: float, height_m: float) -> tuple[Box, ...]:
    return (across(start_m, start_m + 1.5, height_m),)


def _level_trials(bundle: Bundle) -> Iterator[Trial]:
    commands = bundle.spec.commands
    yield from (x for x in plan(commands, Hardware().dynamics) if x.suite in ("track", "gait", "real"))
    yield from (Trial("small", command=Command(*twist)) for twist in _SMALL)
    yield from (replace(_WALK, suite="delay", level=ms, delay_ms=ms) for ms in range(20, 101, 10))
    yield from (replace(_WALK, suite="payload", level=kg, payload_kg=kg) for kg in range(4, 25, 4))
    for vx in np.arange(1.0, commands.ranges.get("vx", (0, 0))[1] + 0.01, 0.5).tolist():
        yield Trial("speed", vx, command=Command(vx, 0.0, 0.0))
    for push in np.arange(1.0, 4.6, 0.5).tolist():
        for i, angle in enumerate(np.radians(np.arange(15, 360, 60))):
            shove = push * np.cos(angle), push * np.sin(angle)
            yield replace(_WALK, suite="push", level=push, push_m_s=shove, push_at_s=3.0 + 0.07 * i)


def _swing_m(run: Run) -> float:
    """How high the soles usually rise above where they stand, for the foot that lifts least."""
    feet_m = (
        run.position_m[:, None, 2] + body_to_world(run.quat_wxyz[:, None], foot_kinematics(run.q)[0])[..., 2]
    )
    strides_m = feet_m[: len(feet_m) // 50 * 50].reshape(-1, 50, 4).max(1)
    return float(np.median(strides_m, 0).min() - FOOT_RADIUS_M)


def _on_level_ground(score: Score, bundle: Bundle, runs: list[Run]) -> None:
    track, (cruise,) = suite(runs, "track"), suite(runs, "real")
    tracking, up = tracking_of(track), not cruise.stop
    score.add(
        "stops", "Stops in ordinary walking", sum(bool(x.stop) for x in suite(runs, "track", "gait", "real"))
    )
    score.add("linear_rmse_m_s", "Speed error, RMS", tracking.linear_rmse_m_s, ".3f", "m/s")
    score.add("yaw_rmse_rad_s", "Turning error, RMS", tracking.yaw_rmse_rad_s, ".3f", "rad/s")
    small = [x.twist.mean(0) @ x.trial.twist / (x.trial.twist @ x.trial.twist) for x in suite(runs, "small")]
    score.add("small_least", "Small commands followed, least", min(small), ".0%")
    score.add("small_most", "Small commands followed, most", max(small), ".0%")
    gaits = [0.0 if x.stop else gait_match(x, bundle.spec) for x in suite(runs, "gait")]
    score.add("worst_gait", "Contacts matching the worst gait", min(gaits, default=None), ".1%")
    score.add("power_w", "Power at 1 m/s", cruise.power_w.sum() if up else None, ".0f", "W")
    score.add("swing_m", "Feet clear the floor by", _swing_m(cruise) if up else None, ".3f", "m")
    buzz = np.sqrt(np.mean(chatter(cruise.dq) ** 2)) if up else None
    score.add("chatter_rad_s", "Chatter", buzz, ".2f", "rad/s")
    for key, label, unit in (
        ("speed_m_s", "Top speed", "m/s"),
        ("delay_ms", "Longest delay", "ms"),
        ("payload_kg", "Heaviest payload", "kg"),
        ("push_m_s", "Hardest push", "m/s"),
    ):
        score.add(key, label, limit(suite(runs, key.split("_")[0])), "g", unit)
    if map_readers(bundle.spec.sources):
        score.add("level_map_error_m", "Map's error on level ground, RMS", _map_error_m(track), ".3f", "m")


def _map_error_m(runs: Sequence[Run]) -> float | None:
    errors_m = [run.scan_error_m for run in runs if not run.stop]
    return float(np.sqrt(np.mean(np.square(errors_m)))) if errors_m else None


def _starts(course: Callable[[float, float], tuple[Box, ...]], size_m: float, blanked: bool) -> list[Trial]:
    """Each meets the obstacle at another moment of its stride, speed and heading."""
    rng = np.random.default_rng(0)
    drawn = rng.uniform((0.9, 0.45, -8.0), (1.3, 0.7, 8.0), (STARTS, 3)).tolist()
    return [
        Trial(
            command=Command(vx, 0.0, 0.0),
            course=course(start_m, size_m),
            heading_deg=degrees,
            blanked=blanked,
        )
        for start_m, vx, degrees in drawn
    ]


def _highest(
    run: Simulate, course: Callable, sizes_m: Sequence[float], seconds: float, blanked: bool
) -> tuple[float | None, list[Run]]:
    """The last size before the first that too many starts fail at, and its runs."""
    reached: tuple[float | None, list[Run]] = None, []
    for size_m in sizes_m:
        runs = run(_starts(course, size_m, blanked), seconds)
        if sum(map(copes, runs)) < ENOUGH:
            break
        reached = size_m, runs
    return reached


def _on_obstacles(score: Score, run: Simulate, sees: bool) -> None:
    bars = [
        Trial(
            command=Command(vx, 0.0, 0.0),
            course=(across(x_m, x_m + width_m, THRESHOLD_M),),
            heading_deg=degrees,
        )
        for vx in (0.3, 0.5, 1.0)
        for degrees in (0.0, 30.0)
        for x_m, width_m in ((0.8, 0.04), (0.87, 0.12), (0.95, 0.3))
    ]
    crossed = sum(map(copes, run(bars, _THRESHOLD_S)))
    score.add("thresholds_crossed", f"Thresholds of {THRESHOLD_M:g} m crossed, of {len(bars)}", crossed)
    for blanked in (False, True) if sees else (False,):
        prefix, suffix = ("blanked_", ", scan blanked") if blanked else ("", "")
        rise_m, runs = _highest(run, staircase, _RISES_M, _STAIRS_S, blanked)
        score.add(f"{prefix}staircase_m", f"Risers of a staircase{suffix}", rise_m, "g", "m")
        height_m, _ = _highest(run, platform, _PLATFORMS_M, _PLATFORM_S, blanked)
        score.add(f"{prefix}platform_m", f"Platform{suffix}", height_m, "g", "m")
        if sees and not blanked:
            score.add(
                "stairs_map_error_m", "Map's error on that staircase, RMS", _map_error_m(runs), ".3f", "m"
            )


def score(
    bundle: Bundle, limits: Limits, level: bool = True, obstacles: bool = True, engine: str = "mujoco"
) -> Score:
    """Seeded. Every safety stop applies, and a policy that sees does so through the lidar."""

    def run(trials: Sequence[Trial], seconds: float) -> list[Run]:
        return simulate(bundle, trials, limits, Hardware(), seconds, unitree_robot, engine)

    result = Score()
    if level:
        _on_level_ground(result, bundle, run(list(_level_trials(bundle)), 8.0))
    if obstacles:
        _on_obstacles(result, run, bool(map_readers(bundle.spec.sources)))
    return result

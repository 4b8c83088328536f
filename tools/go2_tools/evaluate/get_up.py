"""The check of a policy that gets up: random falls, through the gate and every stop but the tilt's."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any, Iterator

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import Outcome
from go2_policy.control.limits import Limits
from go2_policy.robot import falls
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, STAND_POSE_RAD
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.world import World
from go2_tools.evaluate.result import Result, figure
from go2_tools.evaluate.rollout import SAMPLE_S, Deployment
from go2_tools.evaluate.trials import Trial, nominal
from go2_tools.evaluate.world import RobotModel

FALLS, WITHIN_S = 48, 6.0
FAIL_STOOD, WARN_STOOD = 0.75, 0.95
FAIL_JOINT_RAD_S, WARN_JOINT_RAD_S = 15.0, 10.0
_DROP_M, _SETTLE_S, _POSE_SPREAD_RAD = 0.5, 2.0, 0.8


@dataclass
class Measures:
    """`stood` is a share of the falls, and the speeds are 95th percentiles of each fall's highest."""

    stood: float
    median_time_s: float | None
    joint_rad_s: float
    trunk_rad_s: float
    stops: list[str]

    def figures(self) -> dict[str, str]:
        return {
            f"Up within {WITHIN_S:g} s, of {FALLS} falls": figure(self.stood, ".0%"),
            "Time to get up, median": figure(self.median_time_s, ".1f", "s"),
            "Fastest joint, 95th percentile": figure(self.joint_rad_s, ".1f", "rad/s"),
            "Fastest turn, 95th percentile": figure(self.trunk_rad_s, ".1f", "rad/s"),
        }


@dataclass
class GetUpCheck(Result):
    measures: Measures

    def figures(self) -> dict[str, str]:
        return self.measures.figures()

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), **asdict(self.measures)}


def _trials(hardware: Hardware) -> list[Trial]:
    """Half are nominal. The others have a slippery floor, a longer delay or weaker motors."""
    usual = nominal(hardware.dynamics)
    harder = (
        replace(usual, friction=0.4),
        replace(usual, delay_ms=usual.delay_ms + 10),
        replace(usual, strength=tuple(0.9 * x for x in usual.strength)),
    )
    return [usual, usual, usual, *harder] * (FALLS // 6)


def _drop(world: World, limits: Limits) -> None:
    rng, count = np.random.default_rng(0), len(world.q)
    attitude = rng.normal(size=(count, 4))
    world.position_m[:, 2], world.quat_wxyz[:] = _DROP_M, attitude / np.linalg.norm(attitude, axis=1)[:, None]
    world.q[:] = (STAND_POSE_RAD + _POSE_SPREAD_RAD * rng.uniform(-1, 1, (count, 12))).clip(
        Q_MIN_RAD, Q_MAX_RAD
    )
    for _ in range(round(_SETTLE_S / STEP_S)):
        world.step(-world.dq * np.resize(limits.damping_kd, 12))


def measure(
    bundle: Bundle,
    limits: Limits,
    hardware: Hardware,
    model: RobotModel | None = None,
    engine: str = "mujoco",
) -> Measures:
    """Seeded. A fall ends where the controller would go on to its stiff stand."""
    robot = Deployment([(bundle, _trials(hardware))], limits, hardware, model, engine)
    _drop(world := robot.world, limits)
    robot.drives.reset(np.arange(FALLS), world.q, robot.kp)
    down_s, joint_rad_s, trunk_rad_s = np.zeros((3, FALLS))
    up = np.zeros(FALLS, bool)
    for step in range(round(WITHIN_S / STEP_S)):
        now_s = step * STEP_S
        if step % round(SAMPLE_S / STEP_S) == 0:
            robot.sense(now_s)
            down_s[~falls.risen(world.quat_wxyz, world.q, world.dq)] = now_s
            up |= robot.running & (now_s - down_s >= falls.RISEN_FOR_S)
            robot.running &= ~up
            if not robot.running.any():
                break
        world.step(robot.torque(now_s, may_tilt=True), robot.running)
        joint_rad_s = np.maximum(joint_rad_s, abs(world.dq).max(1))
        trunk_rad_s = np.maximum(trunk_rad_s, np.linalg.norm(world.gyro, axis=1))
    return Measures(
        stood=float(up.mean()),
        median_time_s=float(np.median(down_s[up])) if up.any() else None,
        joint_rad_s=float(np.percentile(joint_rad_s, 95)),
        trunk_rad_s=float(np.percentile(trunk_rad_s, 95)),
        stops=list(filter(None, robot.stop)),
    )


def _shortcomings(measures: Measures, least_stood: float, most_rad_s: float) -> Iterator[str]:
    if measures.stood < least_stood:
        stop = f"; {len(measures.stops)} were stopped, as by {measures.stops[0]}" if measures.stops else ""
        yield f"gets up from {measures.stood:.0%} of {FALLS} falls within {WITHIN_S:g} s{stop}"
    if not measures.joint_rad_s <= most_rad_s:
        yield f"swings a joint at {measures.joint_rad_s:.0f} rad/s, which could hurt a person nearby"


def check_get_up(bundle: Bundle, limits: Limits, hardware: Hardware, engine: str = "mujoco") -> GetUpCheck:
    measures = measure(bundle, limits, hardware, engine=engine)
    failures = list(_shortcomings(measures, FAIL_STOOD, FAIL_JOINT_RAD_S))
    reasons = failures or list(_shortcomings(measures, WARN_STOOD, WARN_JOINT_RAD_S))
    verdict: Outcome = "fail" if failures else "warn" if reasons else "pass"
    return GetUpCheck(bundle, hardware, verdict, reasons, measures)

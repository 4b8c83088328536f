"""From figures to a verdict. A policy fails for what would go wrong on a level floor, and is warned about
thin margins. How high a stair or how steep a slope it manages is reported, and not judged."""

from __future__ import annotations

from typing import Iterator, Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.pipeline.commands import COMMAND_NAMES, GAITS, TWIST
from go2_policy.robot.joints import sdk_indices
from go2_tools.evaluate.metrics import CHATTER_ABOVE_HZ, LADDERS, Measures, suite
from go2_tools.evaluate.responses import velocity_followed
from go2_tools.evaluate.rollout import Run
from go2_tools.evaluate.trials import SECONDS, SETTLE_S, Trial

ORDINARY_DELAY_MS = 20
FAIL_FOLLOWED, WARN_FOLLOWED = 0.5, 0.7
IGNORED, WARN_RANGE_FOLLOWED = 0.25, 0.5
FAIL_LINEAR_RMSE_M_S, WARN_LINEAR_RMSE_M_S = 0.3, 0.15
FAIL_YAW_RMSE_RAD_S, WARN_YAW_RMSE_RAD_S = 0.8, 0.35
FAIL_DRIFT_M, WARN_DRIFT_M = 1.0, 0.15
WARN_CHATTER_RAD_S = 1.0
WARN_SATURATED = 0.05
WARN_HEAT = 0.25
WARN_GAIT_MATCH = 0.7
# The level that each ladder should reach, what it means not to, and which way is harder.
_MARGINS = {
    "delay_ms": (30, "a delay of 30 ms", 1),
    "push_m_s": (0.5, "a push of 0.5 m/s", 1),
    "friction": (0.4, "a floor friction of 0.4", -1),
    "payload_kg": (2, "a payload of 2 kg", 1),
    "motor_strength": (0.8, "motors at 80 % of their strength", -1),
}


def _describe(trial: Trial) -> str:
    parts = [f"{name} {value:g}" for name, value in zip(("vx", "vy", "yaw_rate"), trial.twist) if value]
    words = (" ".join(parts) or "standing", trial.command.gait, f"{trial.delay_ms:g} ms delay")
    return ", ".join(filter(None, words))


def is_ordinary(trial: Trial) -> bool:
    """Whether a stop in this trial fails a policy."""
    return trial.suite in ("track", "stand", "gait", "real") or (
        trial.suite == "delay" and trial.level <= ORDINARY_DELAY_MS
    )


def can_fail(trial: Trial) -> bool:
    """Whether this trial has a bearing on a failure."""
    return is_ordinary(trial) or trial.varied in COMMAND_NAMES[TWIST]


def is_judged(trial: Trial) -> bool:
    """Whether this trial has a bearing on the verdict. The others only find a policy's limits."""
    if LADDERS.get(trial.suite) in _MARGINS:
        level, _, harder = _MARGINS[LADDERS[trial.suite]]
        return harder * (trial.level - level) <= 0
    return can_fail(trial) or trial.suite in ("command", "corner")


def _stops(runs: Sequence[Run]) -> Iterator[str]:
    ordinary = [run for run in runs if is_ordinary(run.trial)]
    stopped = sorted((run for run in ordinary if run.stop), key=lambda run: run.stop_s)
    if stopped:
        first = stopped[0]
        yield (
            f"fell or was stopped in {len(stopped)} of {len(ordinary)} ordinary trials, first by "
            f"{first.stop} after {first.stop_s:.1f} s ({_describe(first.trial)})"
        )


def failures(runs: Sequence[Run], measures: Measures) -> Iterator[str]:
    yield from _stops(runs)
    tracking, drift = measures.tracking, measures.standing_drift_m or 0.0
    if tracking.linear_followed is not None and tracking.linear_followed < FAIL_FOLLOWED:
        share = round(100 * tracking.linear_followed)
        yield f"does not walk as told: it reaches {share} % of the commanded speed"
    elif (tracking.linear_rmse_m_s or 0) > FAIL_LINEAR_RMSE_M_S:
        yield f"speed is off by {tracking.linear_rmse_m_s:.2f} m/s RMS"
    for direction, reached in measures.directions.items():
        if reached < IGNORED:
            yield (
                f"ignores the command to {direction}: it reaches {round(100 * reached)} % of it. "
                "If it was not trained to, narrow commands.ranges"
            )
    if (tracking.yaw_rmse_rad_s or 0) > FAIL_YAW_RMSE_RAD_S:
        yield f"turning rate is off by {tracking.yaw_rmse_rad_s:.2f} rad/s RMS"
    for run in suite(runs, "track"):
        wish, got = run.trial.twist, run.twist.mean(0)
        if not run.stop and got @ wish < -0.25 * (wish @ wish) < 0:
            yield f"moves against the command ({_describe(run.trial)})"
            break
    if drift > FAIL_DRIFT_M:
        yield f"walks off {drift:.1f} m in {SECONDS - SETTLE_S:g} s when told to stand"


def _tracking_warnings(measures: Measures) -> Iterator[str]:
    tracking, drift = measures.tracking, measures.standing_drift_m or 0.0
    if (tracking.linear_rmse_m_s or 0) > WARN_LINEAR_RMSE_M_S:
        yield f"speed is off by {tracking.linear_rmse_m_s:.2f} m/s RMS"
    if tracking.yaw_followed is not None and tracking.yaw_followed < WARN_FOLLOWED:
        yield f"turns at {round(100 * tracking.yaw_followed)} % of the commanded rate"
    elif (tracking.yaw_rmse_rad_s or 0) > WARN_YAW_RMSE_RAD_S:
        yield f"turning rate is off by {tracking.yaw_rmse_rad_s:.2f} rad/s RMS"
    if drift > WARN_DRIFT_M:
        yield f"drifts {drift:.2f} m in {SECONDS - SETTLE_S:g} s when told to stand"
    for gait, match in measures.gait_match.items():
        if match is not None and match < WARN_GAIT_MATCH:
            act = gait if gait in GAITS else f"step at {gait}"
            yield f"does not {act} when told to: {match:.0%} of foot contacts match, and chance is 50%"


def _command_warnings(runs: Sequence[Run], measures: Measures) -> Iterator[str]:
    for run in suite(runs, "command"):
        name, value, share = run.trial.varied, run.trial.level, velocity_followed(run)
        if share is not None and share[1] < WARN_RANGE_FOLLOWED:
            yield f"claims {name} {value:g}, but reaches {round(100 * share[1])} % of that"
    for name, moved in measures.commands.items():
        if moved is not None and moved < WARN_RANGE_FOLLOWED:
            yield f"follows {name} weakly: the robot covers {round(100 * moved)} % of the claimed range"


def strains(measures: Measures) -> Iterator[str]:
    efforts = {
        ms: x for ms, x in measures.delay_ms.items() if ms <= ORDINARY_DELAY_MS and x.power_w is not None
    }
    chatter = max((x.chatter_rad_s or 0 for x in [*efforts.values(), measures.motors["real"]]), default=0)
    if chatter > WARN_CHATTER_RAD_S:
        powers = ", ".join(f"{effort.power_w:.0f} W at {ms} ms" for ms, effort in efforts.items())
        yield (
            f"joints chatter: {chatter:.1f} rad/s RMS above {CHATTER_ABOVE_HZ:g} Hz, "
            f"drawing {powers} of delay; train with motor delay and a cost on action rate"
        )
    joints = measures.joints
    if joints:
        name = max(joints, key=lambda name: joints[name].saturated)
        if joints[name].saturated > WARN_SATURATED:
            yield f"{name} asks for more torque than it can have {joints[name].saturated:.0%} of the time"
        name = max(joints, key=lambda name: joints[name].heat)
        if joints[name].heat > WARN_HEAT:
            yield f"{name} will run hot: it holds {joints[name].rms_nm:.1f} N·m RMS"


def cautions(bundle: Bundle, runs: Sequence[Run], measures: Measures) -> Iterator[str]:
    yield from strains(measures)
    yield from _tracking_warnings(measures)
    yield from _command_warnings(runs, measures)
    for key, (level, disturbance, harder) in _MARGINS.items():
        reached = measures.limits[key]
        if reached is None or harder * (reached - level) < 0:
            yield f"does not cope with {disturbance}"
    slots = sdk_indices(bundle.spec.joint_names)
    if not all(np.allclose(getattr(bundle.spec, key), bundle.vectors[key][slots]) for key in ("kp", "kd")):
        yield "kp or kd differs from the gains that it was trained with"

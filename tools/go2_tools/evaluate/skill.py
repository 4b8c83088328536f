"""The check of a plugin's skill: its own script and its own idea of success, under the usual conditions."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any, Iterator

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import Outcome
from go2_policy.control.limits import Limits
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.skills import BACK_WITHIN_S, SKILLS, Skill
from go2_policy.registry import PluginError, describe
from go2_policy.robot import falls
from go2_policy.robot.joints import TORQUE_LIMIT_NM
from go2_tools.evaluate.criteria import ORDINARY_DELAY_MS, WARN_HEAT, WARN_SATURATED
from go2_tools.evaluate.result import Result, figure
from go2_tools.evaluate.rollout import SAMPLE_S, Run, simulate
from go2_tools.evaluate.trials import Trial, nominal

STARTS, LEAST = 10, 9
_USUAL, _DELAYED, _CUT_SHORT = "as usual", f"with {ORDINARY_DELAY_MS} ms of delay", "when cut short"
_CUT_AFTER_S = np.geomspace(0.06, 1.5, STARTS).tolist()


@dataclass
class Measures:
    """`successes` are of `STARTS`, by condition. The others are the worst of the usual starts."""

    successes: dict[str, int]
    joint_rad_s: float | None
    foot_force_n: float | None
    saturated: float | None
    heat: float | None


@dataclass
class SkillCheck(Result):
    measures: Measures

    def figures(self) -> dict[str, str]:
        found = self.measures
        return {
            **{f"Success {condition}": f"{n} of {STARTS}" for condition, n in found.successes.items()},
            "Fastest joint": figure(found.joint_rad_s, ".1f", "rad/s"),
            "Largest force on a foot": figure(found.foot_force_n, ".0f", "N"),
            "Hottest motor's heat": figure(found.heat, ".0%"),
        }

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), **asdict(self.measures)}


def _trials(skill: Skill, hardware: Hardware) -> Iterator[Trial]:
    usual = replace(nominal(hardware.dynamics), then=skill.script)
    conditions = {
        _USUAL: usual,
        _DELAYED: replace(usual, delay_ms=ORDINARY_DELAY_MS),
        "with 30 ms of delay": replace(usual, delay_ms=30),
        "at a friction of 0.4": replace(usual, friction=0.4),
        "with 2 kg more": replace(usual, payload_kg=usual.payload_kg + 2),
        "with motors at 80 %": replace(usual, strength=tuple(0.8 * x for x in usual.strength)),
    }
    for condition, trial in conditions.items():
        yield from (replace(trial, suite=condition, seed=seed) for seed in range(STARTS))
    # The controller may ask for a stand at any moment, as just after a command.
    *times_s, end_s = skill.script
    for seed, after_s in enumerate(_CUT_AFTER_S):
        cut_s = min(times_s[seed % len(times_s)] + after_s, end_s)
        script = {at_s: command for at_s, command in skill.script.items() if at_s < cut_s}
        yield replace(usual, suite=_CUT_SHORT, seed=seed, then={**script, cut_s: Command()})


def _miss(name: str, run: Run) -> str:
    """Why it is no success, or ""."""
    if run.stop:
        return f"stopped by {run.stop} after {run.stop_s:.1f} s"
    late = run.time_s >= max(run.trial.then) + BACK_WITHIN_S - falls.RISEN_FOR_S
    if not falls.risen(run.quat_wxyz[late], run.q[late], run.dq[late]).all():
        return f"not standing still on four feet {BACK_WITHIN_S:g} s after `Command()`"
    try:
        return "" if run.trial.suite == _CUT_SHORT or SKILLS[name].success(run) else "no success by its rule"
    except Exception as error:
        raise PluginError(f"the success of skill {name} fails: {describe(error)}") from None


def _measures(misses: dict[str, list[str]], runs: list[Run]) -> Measures:
    usual = [run for run in runs if run.trial.suite == _USUAL and not run.stop]
    series = [(abs(x.dq), x.foot_force_n, x.saturated, (x.rms_nm / TORQUE_LIMIT_NM) ** 2) for x in usual]
    worst: list[float | None] = [float(np.max(values)) for values in zip(*series)]
    worst = worst or [None] * 4
    return Measures({condition: STARTS - len(missed) for condition, missed in misses.items()}, *worst)


def check_skill(bundle: Bundle, limits: Limits, hardware: Hardware, engine: str = "mujoco") -> SkillCheck:
    name, commands = bundle.spec.behaviour or "", bundle.spec.commands
    skill = SKILLS[name]
    for command in skill.script.values():
        if not np.allclose(commands.vector(commands.clamp(command)), commands.vector(command)):
            raise Go2Error(f"skill {name}: its script asks for {command.named()}, outside the trained ranges")
    seconds, trials = max(skill.script) + BACK_WITHIN_S + SAMPLE_S, list(_trials(skill, hardware))
    runs = simulate(bundle, trials, limits, hardware, seconds, engine=engine, settle_s=0.0)
    misses: dict[str, list[str]] = {trial.suite: [] for trial in trials}
    for run in runs:
        misses[run.trial.suite] += filter(None, [_miss(name, run)])
    measures = _measures(misses, runs)
    failures: list[str] = []
    cautions: list[str] = []
    for condition, successes in measures.successes.items():
        ordinary = condition in (_USUAL, _DELAYED, _CUT_SHORT)
        if successes < (STARTS if ordinary else LEAST):
            reason = f"{name} succeeds in {successes} of {STARTS} starts {condition}: {misses[condition][0]}"
            (failures if ordinary and successes < LEAST else cautions).append(reason)
    if (measures.saturated or 0) > WARN_SATURATED:
        cautions.append(f"a joint asks for more torque than it can have {measures.saturated:.0%} of the time")
    if (measures.heat or 0) > WARN_HEAT:
        cautions.append("a motor will run hot if this is kept up")
    verdict: Outcome = "fail" if failures else "warn" if cautions else "pass"
    return SkillCheck(bundle, hardware, verdict, failures or cautions, measures)

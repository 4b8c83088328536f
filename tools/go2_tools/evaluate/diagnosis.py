"""Why a bundle failed: tries each usual mistake's fix in simulation, and changes nothing."""

from __future__ import annotations

import copy
import math
import textwrap
from dataclasses import dataclass, field, replace
from typing import Any, Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle, BundleSpec
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import CHECKED_LIMITS
from go2_policy.control.limits import Limits, load_limits
from go2_policy.files import yaml_bytes
from go2_policy.pipeline.commands import Command
from go2_tools.evaluate import criteria
from go2_tools.evaluate.metrics import chatter, measure
from go2_tools.evaluate.mistakes import candidates
from go2_tools.evaluate.rollout import Run, simulate, simulate_together
from go2_tools.evaluate.trials import SETTLE_S, Trial, plan

_SCREENING_S = SETTLE_S + 1.5
_FINALISTS = 4


@dataclass
class Diagnosis:
    """`mistake` is None where none explains the failure.

    Attributes:
        changes: The keys of policy.yaml with which the policy walks.
        how: What to do with them.
    """

    message: str
    mistake: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    how: str = (
        "If your training config agrees, put those lines in a file, and import again with --description FILE."
    )

    def lines(self) -> list[str]:
        if not self.changes:
            return [self.message]
        return [
            self.message,
            textwrap.indent(yaml_bytes(self.changes).decode().rstrip(), "    "),
            f"Nothing was changed. {self.how}",
        ]


def with_spec(bundle: Bundle, spec: BundleSpec) -> Bundle:
    """For trials alone: it no longer reproduces its vectors."""
    variant = copy.copy(bundle)
    variant.spec = spec
    return variant


def _error(runs: Sequence[Run]) -> float:
    """Tracking error and chatter in one figure, to rank by."""
    if any(run.stop for run in runs):
        return math.inf
    misses = [np.sqrt(np.square((run.twist - run.trial.twist) * (1, 1, 0.5)).sum(1).mean()) for run in runs]
    return float(np.mean(misses) + 0.05 * np.mean([chatter(run.dq).mean() for run in runs]))


def _shortfall(runs: Sequence[Run]) -> float:
    """The tracking error of the ordinary trials, as a share of that of standing still. A stop is as bad."""
    ordinary = [run for run in runs if criteria.is_ordinary(run.trial)]
    idle = [np.linalg.norm(np.multiply(run.trial.twist, (1, 1, 0.5))) for run in ordinary]
    return float(sum(x if run.stop else _error([run]) for run, x in zip(ordinary, idle)) / (sum(idle) or 1.0))


def _fails(runs: Sequence[Run], spec: BundleSpec) -> bool:
    return any(criteria.failures(runs, measure(runs, spec)))


def _screening(spec: BundleSpec, runs: Sequence[Run]) -> list[Trial]:
    """A walk along all three axes at once, and the trial in which the policy was stopped soonest."""
    ordinary = [run for run in runs if criteria.is_ordinary(run.trial)]
    command = spec.commands.clamp(Command(0.5, 0.3, 0.6))
    stopped = sorted((run for run in ordinary if run.stop), key=lambda run: run.stop_s)
    return [replace(ordinary[0].trial, command=command), *(run.trial for run in stopped[:1])]


def diagnose(
    bundle: Bundle, limits: Limits, hardware: Hardware, runs: Sequence[Run], engine: str = "mujoco"
) -> Diagnosis | None:
    """`runs` are those of the check that the bundle failed. A tracker gets no diagnosis."""
    spec, own, shipped = bundle.spec, bundle.spec.trained_for or Hardware(), load_limits()
    if spec.follows_reference:
        return None
    trials = list(filter(criteria.can_fail, plan(spec.commands, own.dynamics)))
    # Under harder conditions, softer gains or smaller actions would help a policy that has no mistake.
    if hardware != own or any(getattr(limits, name) != getattr(shipped, name) for name in CHECKED_LIMITS):
        runs = simulate(bundle, trials, shipped, own, engine=engine)
        if not _fails(runs, spec):
            return Diagnosis(
                f"It walks with {own.describe()} under the shipped limits, so the cause lies in the "
                "dynamics, motors or limits that were given."
            )
    fixes, specs = zip(*candidates(bundle))
    variants, screening = [with_spec(bundle, x) for x in specs], _screening(spec, runs)
    jobs = [(variant, screening) for variant in variants]
    errors = list(map(_error, simulate_together(jobs, shipped, own, _SCREENING_S, engine=engine)))
    finalists = [i for i in np.argsort(errors, kind="stable")[:_FINALISTS] if errors[i] < math.inf]
    jobs = [(variants[i], trials) for i in finalists]
    finals = simulate_together(jobs, shipped, own, engine=engine) if jobs else []
    walking = [
        (_error([run for run in final if criteria.is_ordinary(run.trial)]), i)
        for i, final in zip(finalists, finals)
        if not _fails(final, specs[i])
    ]
    if not walking:
        # A policy may have faults of its own, beside the mistake that keeps it from walking at all.
        for i, final in sorted(zip(finalists, finals), key=lambda pair: _shortfall(pair[1]))[:1]:
            if _shortfall(final) < min(_shortfall(runs), 1.0) / 2:
                left = next(filter(None, criteria.failures(final, measure(final, specs[i]))))
                mistake, changes = fixes[i]
                message = f"Likely cause: the {mistake}. Another fault is left ({left}), but it walks with:"
                return Diagnosis(message, mistake, changes)
        return Diagnosis(
            f"None of {len(fixes)} single changes to the joint order, scales, history, gains, delay, rate or "
            "default pose makes it walk."
        )
    best, *others = (fixes[i] for _, i in sorted(walking))
    also = dict.fromkeys(fix.mistake for fix in others if fix.mistake != best.mistake)
    aside = f" (a change to the {' or the '.join(also)} helps too, but less)" if also else ""
    return Diagnosis(f"Likely cause: the {best.mistake}{aside}. It walks with:", best.mistake, best.changes)

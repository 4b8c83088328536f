"""One walking bundle's check, from trials to verdict."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Iterator

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import Controller
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import Climbs
from go2_policy.control.limits import Limits
from go2_policy.motion.files import load_clip, shipped_clips
from go2_sim_bridge.following import follow
from go2_tools.evaluate import corners, criteria
from go2_tools.evaluate.diagnosis import Diagnosis
from go2_tools.evaluate.metrics import Measures, measure
from go2_tools.evaluate.result import Result
from go2_tools.evaluate.rollout import Run, simulate
from go2_tools.evaluate.summary import summary
from go2_tools.evaluate.trials import plan


@dataclass
class Check(Result):
    """One that `overreaches` walks, and fails only for commands that it should not accept."""

    measures: Measures
    runs: list[Run]
    diagnosis: Diagnosis | None = None
    overreaches: bool = False

    def figures(self) -> dict[str, str]:
        return summary(self.measures)

    @property
    def topped_out(self) -> bool:
        return any(self.measures.limits[key] == top for key, top in self.measures.ladder_tops.items())

    @property
    def climbs(self) -> Climbs:
        return Climbs(**{key: self.measures.limits.get(key) or 0.0 for key in Climbs.model_fields})

    def advice(self) -> list[str]:
        return self.diagnosis.lines() if self.diagnosis else []

    def as_json(self) -> dict[str, Any]:
        stops = [
            {"suite": run.trial.suite, "level": run.trial.level, "reason": run.stop, "after_s": run.stop_s}
            for run in self.runs
            if run.stop
        ]
        return {
            **super().as_json(),
            **asdict(self.measures),
            "stops": stops,
            "diagnosis": self.diagnosis and asdict(self.diagnosis),
        }


def _lost_clips(bundle: Bundle, hardware: Hardware, engine: str) -> Iterator[str]:
    """A tracker only stands in the trials, so it must also get through each clip that ships with it."""
    if bundle.spec.follows_reference:
        controller = Controller(bundle)
        for result in (follow(controller, load_clip(name), hardware, engine) for name in shipped_clips()):
            if result.fell:
                yield f"fell {result.seconds:.1f} s into the clip {result.clip}"


def check(
    bundle: Bundle, limits: Limits, hardware: Hardware, only_judged: bool = False, engine: str = "mujoco"
) -> Check:
    """`only_judged` leaves out the trials that only find the policy's limits."""
    trials = [
        x for x in plan(bundle.spec.commands, hardware.dynamics) if not only_judged or criteria.is_judged(x)
    ]
    runs = simulate(bundle, trials, limits, hardware, engine=engine)
    measures = measure(runs, bundle.spec)
    if reasons := [*criteria.failures(runs, measures), *_lost_clips(bundle, hardware, engine)]:
        return Check(bundle, hardware, "fail", [*reasons, *criteria.strains(measures)], measures, runs)
    if reasons := list(corners.falls(runs)):
        return Check(bundle, hardware, "fail", reasons, measures, runs, overreaches=True)
    reasons = [*criteria.cautions(bundle, runs, measures), *corners.lags(runs)]
    return Check(bundle, hardware, "warn" if reasons else "pass", reasons, measures, runs)

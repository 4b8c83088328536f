"""Whether a bundle stays up under the hardest commands that it accepts, and what to narrow if it does not."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits
from go2_policy.pipeline.commands import COLUMN, Command, CommandSpec, Together
from go2_tools.evaluate.diagnosis import Diagnosis, with_spec
from go2_tools.evaluate.metrics import suite
from go2_tools.evaluate.rollout import Run, simulate
from go2_tools.evaluate.trials import plan

WARN_FOLLOWED = 0.5
_SUITES = ("command", "corner")
_ROUNDS, _KEPT = 5, 0.7  # Each round keeps this share of what a fall was blamed on.
_LEAST_TWIST = 0.2  # m/s and rad/s. Many policies are trained to stand below this.


def _words(command: Command) -> str:
    given = command.named()
    return ", ".join(x if name == "gait" else f"{name} {x:.3g}" for name, x in given.items() if x)


def _fallen(runs: Sequence[Run]) -> list[Run]:
    return [run for run in suite(runs, *_SUITES) if run.stop]


def falls(runs: Sequence[Run]) -> Iterator[str]:
    for run in suite(_fallen(runs), "command"):
        name = run.trial.varied
        yield (
            f"accepts {name} {run.trial.level:g}, but is stopped there by {run.stop} after "
            f"{run.stop_s:.1f} s: narrow commands.ranges.{name} in policy.yaml"
        )
    if fallen := suite(_fallen(runs), "corner"):
        first = min(fallen, key=lambda run: run.stop_s)
        yield (
            f"falls on {len(fallen)} of {len(suite(runs, 'corner'))} combinations that it accepts, first by "
            f"{first.stop} ({_words(first.trial.command)}): lower commands.together in policy.yaml"
        )


def lags(runs: Sequence[Run]) -> Iterator[str]:
    """The combination that it follows worst, if that is badly."""
    shares = [
        (run.twist.mean(0) @ wish / (wish @ wish), _words(run.trial.command))
        for run in suite(runs, "corner")
        if not run.stop and abs(wish := run.trial.twist).max() >= _LEAST_TWIST
    ]
    share, words = min(shares, default=(1.0, ""))
    if share < WARN_FOLLOWED:
        yield f"accepts {words}, but reaches {round(100 * share)} % of that: lower commands.together"


def _narrower(commands: CommandSpec, fallen: Sequence[Run]) -> CommandSpec:
    """Single commands go first, as each is part of the combinations."""
    ranges, rest = dict(commands.ranges), commands.vector(Command()).tolist()
    for trial in (run.trial for run in suite(fallen, "command")):
        low, high = ranges[trial.varied]
        centre = min(max(rest[COLUMN[trial.varied]], low), high)
        end = round(centre + _KEPT * (trial.level - centre), 3)
        ranges[trial.varied] = (end, high) if trial.level < centre else (low, end)
    if ranges != commands.ranges:
        return commands.model_copy(update={"ranges": ranges})
    own, usual = commands.together.model_dump(), Together().model_dump()
    lower = {name: min(value, usual[name]) for name, value in own.items()}
    if lower == own:
        lower = {name: round(_KEPT * value, 2) for name, value in own.items()}
    return commands.model_copy(update={"together": Together(**lower)})


def narrow(
    bundle: Bundle,
    limits: Limits,
    hardware: Hardware,
    runs: Sequence[Run],
    engines: Sequence[str] = ("mujoco",),
) -> Diagnosis:
    """For a bundle that walks, and whose `runs` have `falls`: tries less and less, and changes nothing."""
    commands = own = bundle.spec.commands
    for _ in range(_ROUNDS):
        commands = _narrower(commands, _fallen(runs))
        trials = [trial for trial in plan(commands, hardware.dynamics) if trial.suite in _SUITES]
        variant = with_spec(bundle, bundle.spec.model_copy(update={"commands": commands}))
        for engine in engines:
            if _fallen(runs := simulate(variant, trials, limits, hardware, engine=engine)):
                break
        else:
            new, old = (spec.model_dump(mode="json") for spec in (commands, own))
            changes: dict[str, Any] = {key: value for key, value in new.items() if value != old[key]}
            return Diagnosis(
                "It accepts more than it can follow. It stays up with:",
                "commands",
                {"commands": changes},
                "Put those keys under `commands` in its policy.yaml, and check it again.",
            )
    return Diagnosis("It falls under much narrower commands too: train it for longer, or on fewer of them.")

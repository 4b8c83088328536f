"""What every kind of check comes to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import Climbs, Outcome, bundle_sha256, engine_name, reasons_by_engine

NONE = "–"
WORST_FIRST: tuple[Outcome, ...] = ("fail", "warn", "pass")


def figure(value: float | None, form: str, unit: str = "") -> str:
    return NONE if value is None else f"{value:{form}} {unit}".strip()


@dataclass
class Result(ABC):
    """A failed bundle's `reasons` leave out its thin margins, which would only bury the cause."""

    bundle: Bundle
    hardware: Hardware
    verdict: Outcome
    reasons: list[str]

    @abstractmethod
    def figures(self) -> dict[str, str]:
        """Rows of text, for the terminal and the report alike."""

    @property
    def topped_out(self) -> bool:
        """Whether any figure is the hardest that was tried."""
        return False

    @property
    def climbs(self) -> Climbs | None:
        return None

    def advice(self) -> list[str]:
        return []

    def as_json(self) -> dict[str, Any]:
        return {
            "bundle": str(self.bundle.path),
            "sha256": bundle_sha256(self.bundle),
            "behaviour": self.bundle.spec.behaviour or "walk",
            "dynamics": self.hardware.known(),
            "actuator_net": bool(self.hardware.actuator_net),
            "verdict": self.verdict,
            "reasons": self.reasons,
        }


@dataclass
class Results:
    """One bundle's, by engine. Its verdict is the worst of theirs.

    `crossed` has, by engine, the share of the robots that crossed each scene that was asked for.
    """

    engines: dict[str, Result]
    crossed: dict[str, dict[str, float]] = field(default_factory=dict)

    def figures(self, engine: str) -> dict[str, str]:
        scenes = {f"Crossed {name}": f"{share:.0%}" for name, share in self.crossed.get(engine, {}).items()}
        return {**self.engines[engine].figures(), **scenes}

    @property
    def verdict(self) -> Outcome:
        return min((result.verdict for result in self.engines.values()), key=WORST_FIRST.index)

    @property
    def reasons(self) -> list[str]:
        found = self.engines.items()
        return reasons_by_engine([(name, x.reasons * (x.verdict == self.verdict)) for name, x in found])

    def as_json(self) -> dict[str, Any]:
        """Beside `engines` are the figures of the first engine that gave the verdict."""
        each = {name: result.as_json() for name, result in self.engines.items()}
        first = next(x for x in each.values() if x["verdict"] == self.verdict)
        return {**first, "reasons": self.reasons, "engines": each, "crossed": self.crossed}

    def text(self, name: str) -> str:
        results = list(self.engines.values())
        columns = [
            {"": engine_name(key), **self.figures(key), "Verdict": x.verdict}
            for key, x in self.engines.items()
        ]
        lines = [f"{name}, simulated with {results[0].hardware.describe()}"]
        for label in dict.fromkeys(label for column in columns for label in column):
            lines.append(f"  {label:35} {''.join(f'{x.get(label, NONE):19} ' for x in columns)}".rstrip())
        lines += [f"{self.verdict}: {name}", *(f"  - {reason}" for reason in self.reasons)]
        return "\n".join([*lines, *(line for result in results for line in result.advice()), ""])

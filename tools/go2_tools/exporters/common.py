"""What the formats share: the traced step with all its memory, and the proof."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Mapping

import numpy as np

from go2_policy.arrays import Array
from go2_policy.bundle.bundle import Bundle, BundleSpec
from go2_policy.bundle.controller import BatchController
from go2_policy.bundle.step import TracedStep
from go2_policy.bundle.vectors import recorded_readings
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COMMAND_NAMES, TWIST, Command, CommandSpec
from go2_policy.pipeline.terms import Sensors
from go2_policy.pipeline.trace import flat, needed, traced, unknown
from go2_tools.importers.convert import make_bundle
from go2_tools.importers.recognise import recognise

NO_SAFETY = "This export carries none of go2-stack's safety layer: no gate, stops, guard or speed limits."
TOLERANCE_RAD = 1e-4

Step = Callable[[Mapping[str, np.ndarray], Command], np.ndarray]
"""From one row of each reading, and a command, to the targets."""


@dataclass
class Export:
    """`difference_rad` is the proof: the most by which its targets differ from the bundle's."""

    files: dict[str, bytes]
    difference_rad: float
    notes: list[str] = field(default_factory=list)


def with_defaults(spec: CommandSpec, given: Array) -> Array:
    """As `CommandSpec.vector`, for a traced row that has NaN where a command is left out, or ends early."""
    size, values = given.shape[1], traced(spec.vector(Command())[None])

    def fill() -> Array:
        return np.concatenate([np.where(given == given, given, values[:, :size]), values[:, size:]], 1)

    speed = np.hypot(*fill().T[:2])
    for name, points in spec.defaults_by_speed.items():
        ramps = (
            (speed.clip(a, b) - a) * ((high - low) / (b - a))
            for (a, low), (b, high) in zip(points, points[1:])
        )
        values[:, spec.names.index(name)] = sum(ramps, points[0][1])
    return fill()


def run_with_state(step: TracedStep, bundle: Bundle) -> tuple[Array, Array, Array]:
    """The set points, the state that they depend on and the next one. Zeros are the state after a reset."""
    blank = step.memory()
    state = unknown("state", len(blank) + sum(array.size for array in bundle.network().memory()))[0]
    step.recall(state[: len(blank)] + blank)
    step.network_memory = state[len(blank) :]
    motors = step.run()
    return motors, state, np.concatenate([step.memory() - blank, step.network_memory])


def refuse(format_name: str, lacking: list[str]) -> None:
    if lacking:
        raise Go2Error(f"{format_name} cannot express {' or '.join(lacking)}: export this policy --to onnx")


def unsupplied(spec: BundleSpec, results: Array) -> list[str]:
    """What `results` read beyond the gyroscope, gravity and the joints, which every project observes."""
    read = {value.label[0] for value in needed(flat(results)) if value.op == "input"}
    lacking = [f"the sensor {name} (read by term {term})" for name, term in spec.needs().items()]
    return lacking + ["a term that reads more of the orientation than gravity"] * ("quat_wxyz" in read)


def twist_of(values: np.ndarray) -> Command:
    return Command(**dict(zip(COMMAND_NAMES[TWIST], values.tolist())))


def on_arrays(bundle: Bundle) -> Step:
    """The pipeline as training runs it, which owes nothing to a trace."""
    controller = BatchController(bundle, 1)

    def step(readings: Mapping[str, np.ndarray], command: Command) -> np.ndarray:
        commands = bundle.spec.commands.vector(command).astype(np.float32)
        return controller.step(Sensors.of(readings), commands[None])[0]

    return step


def imported_again(files: Mapping[str, bytes]) -> Step:
    """As `go2 import` reads them."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(data)
        return on_arrays(make_bundle(recognise(Path(scratch))))


def prove(bundle: Bundle, exported: Step, *commands: Callable[[np.ndarray], Command]) -> float:
    """Run both on the bundle's vectors, once with each way to make a command of a recorded one."""
    own, differences = on_arrays(bundle), []
    for make in commands:
        for i, recorded in enumerate(bundle.vectors["commands"]):
            inputs: Any = recorded_readings(bundle.spec, bundle.vectors, i), make(recorded)
            differences.append(abs(exported(*inputs) - own(*inputs)))
    worst = float(np.max(differences))
    if not worst <= TOLERANCE_RAD:
        raise Go2Error(
            f"the export's targets would differ from the bundle's by {worst:.2g} rad: "
            "an observation term must depend on its frame alone, and keep nothing between calls"
        )
    return worst

"""From a described policy to a bundle whose network has been shown to equal the original."""

from __future__ import annotations

import hashlib
from typing import Any, Protocol

import numpy as np

from go2_policy.bundle.bundle import MAX_FILE_BYTES, Bundle, BundleSpec
from go2_policy.bundle.network import Network, open_session
from go2_policy.bundle.vectors import record_vectors
from go2_policy.errors import Go2Error
from go2_policy.files import read_bytes
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import ESTIMATED, MEASURED
from go2_policy.version import __version__
from go2_tools.importers import onnx_file
from go2_tools.importers.contents import kind_of
from go2_tools.importers.source import Import

KP_BOOST = 1.5
PROOF_SEQUENCES, PROOF_STEPS = 4, 50
PROOF_TOLERANCE = 1e-4  # Of the largest action, or of 1 if that is more.


class Original(Protocol):
    """A network as its own project runs it: one row at a time, keeping its own state."""

    input_size: int

    def reset(self) -> None: ...

    def __call__(self, observation: np.ndarray) -> np.ndarray: ...

    def convert(self) -> bytes: ...


def _validate(source: Import) -> BundleSpec:
    """All that can be refused without opening the network."""
    spec = BundleSpec.parse({"kp_boost": KP_BOOST, **source.spec}, source.format)
    for sensor, term in spec.needs().items():
        if sensor not in (*ESTIMATED, *MEASURED, *spec.sources):
            raise Go2Error(f"the robot cannot supply observation term {term}: import a policy without it")
    if source.network is None:
        raise Go2Error(
            "the files name no network, and there is none beside them, or several: give --network FILE"
        )
    for file in filter(None, (source.network, source.adaptation)):
        if not file.is_file():
            raise Go2Error(f"the network {file} is missing: put it there, or name another with --network")
    return spec


def _open(source: Import, spec: PolicySpec, trust: bool) -> Original:
    assert source.network is not None
    size = len(spec.slots())
    opened: Original
    if kind_of(source.network) == "onnx":
        opened = onnx_file.load(source.network)
    else:
        from go2_tools.importers.torchscript import TorchScriptPolicy  # ONNX needs no torch.

        opened = TorchScriptPolicy(source, size, trust)
    if opened.input_size != size:
        terms = ", ".join(f"{term.name} {len(spec.parts(term))}" for term in spec.observation.terms)
        raise Go2Error(
            f"{source.network} takes {opened.input_size} values, but {source.format}'s terms give {size} "
            f"({terms}{', with history' * any(slot.age for slot in spec.slots())}): "
            "list the right ones with --description FILE"
        )
    return opened


def _run_original(original: Original, inputs: np.ndarray, source: Import) -> np.ndarray:
    actions = []
    for sequence in inputs:
        original.reset()
        try:
            actions.append([original(row[None])[0] for row in sequence])
        except Go2Error:
            raise
        except Exception as error:  # Neither onnxruntime's errors nor torch's share a base class.
            raise Go2Error(f"{source.network} does not run: {str(error).strip().splitlines()[-1]}") from None
    result = np.array(actions)
    if result.shape[-1] != 12:
        raise Go2Error(f"{source.network} is for another robot: it gives {result.shape[-1]} actions, not 12")
    if not np.isfinite(result).all():
        raise Go2Error(f"{source.network} gives actions that are not numbers: export an earlier checkpoint")
    return result


def _difference(model: bytes, inputs: np.ndarray, expected: np.ndarray) -> float:
    """The largest, with all the sequences run side by side as the deployment code runs them."""
    try:
        network = Network(open_session(model), len(inputs))
        actions = np.stack([network(rows) for rows in inputs.swapaxes(0, 1)], 1)
    except Exception:
        return np.inf
    return float(np.abs(actions - expected).max()) if actions.shape == expected.shape else np.inf


def make_bundle(source: Import, trust: bool = False) -> Bundle:
    """Convert and prove the network. Its `origin` keeps the notes and the proof."""
    spec = _validate(source)
    original = _open(source, spec, trust)
    shape = (PROOF_SEQUENCES, PROOF_STEPS, original.input_size)
    inputs = np.random.default_rng(1).normal(0, 0.5, shape).astype(np.float32)
    expected = _run_original(original, inputs, source)
    converted = original.convert()
    if len(converted) > MAX_FILE_BYTES:
        raise Go2Error(f"{source.network} converts to more than the limit of {MAX_FILE_BYTES >> 20} MiB")
    row_counts: tuple[str, int] = ("batch", 1)
    for rows in row_counts:  # Many nets have a batch of one built in, and then run row by row.
        model = onnx_file.with_rows(converted, rows)
        difference = _difference(model, inputs, expected)
        if difference <= PROOF_TOLERANCE * max(1.0, np.abs(expected).max()):
            break
    else:
        raise Go2Error(
            f"{source.network} gives other actions once converted (by {difference:.3g}): "
            "export it without noise, and with any state in tensors"
        )
    notes = list(source.notes)
    if "ranges" not in source.spec.get("commands", ()):
        ranges = ", ".join(f"{name} ±{high:g}" for name, (_, high) in spec.commands.ranges.items())
        notes.append(f"the trained speeds are not recorded; commands are limited to {ranges}")
    if spec.kp_boost > 1:
        notes.append(
            f"where the gate cuts a target to its joint's range, kp rises up to {spec.kp_boost:g} times "
            "to keep the torque (kp_boost; 1 turns this off)"
        )
    notes += [
        f"term {term} is fed by leg odometry" for name, term in spec.needs().items() if name in ESTIMATED
    ]
    files = [file for file in (source.network, source.adaptation) if file]
    origin: dict[str, Any] = {
        "made_by": f"go2 import {__version__}",
        "format": source.format,
        "sha256": {file.name: hashlib.sha256(read_bytes(file, MAX_FILE_BYTES)).hexdigest() for file in files},
        "largest_action_difference": float(f"{difference:.2g}"),
        "notes": notes,
    }
    original.reset()
    return Bundle.create(spec, model, record_vectors(spec, original), origin)

"""From a learner to a bundle, and from a bundle back into a learner."""

from __future__ import annotations

import subprocess
from functools import lru_cache
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import record_vectors
from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import PolicySpec
from go2_tools.torch_onnx import to_onnx
from go2_training.networks.actor import Actor, Recurrent
from go2_training.networks.config import network_of


@lru_cache(maxsize=1)
def source_commit() -> str:
    """The commit that this code was checked out from; "unknown" for an installed copy."""
    git = ["git", "-C", str(Path(__file__).parent)]
    try:
        subprocess.run([*git, "ls-files", "--error-unmatch", __file__], capture_output=True, check=True)
        describe = [*git, "describe", "--always", "--dirty", "--abbrev=12"]
        return subprocess.run(describe, capture_output=True, check=True, text=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def make_bundle(spec: PolicySpec, actor: nn.Module, origin: dict[str, Any]) -> Bundle:
    """`actor` maps observations to the joints' actions, or to those and the tokens that they came from."""
    size = len(spec.slots())
    if isinstance(actor, Actor) and actor.memory is not None:
        recurrent, state = Recurrent(actor), torch.zeros(1, actor.memory.state_size)

        @torch.no_grad()
        def act(seen: Tensor) -> Tensor:
            action, state[:] = recurrent(seen, state)
            return action

        vectors = record_vectors(spec, act, torch.zeros(1))
        return Bundle.create(spec, to_onnx(recurrent, size, [state.shape[1]]), vectors, origin)
    with torch.no_grad():
        latent = isinstance(actor(torch.zeros(1, size)), tuple)
        vectors = record_vectors(spec, (lambda seen: actor(seen)[0]) if latent else actor, torch.zeros(1))
    return Bundle.create(spec, to_onnx(actor, size, latent=latent), vectors, origin)


def stored_weights(model: bytes) -> dict[str, Tensor]:
    stored = onnx.load_from_string(model).graph.initializer
    return {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}


def load_actor(bundle: Bundle, actions: int = 12) -> Actor:
    """The torch module that a bundle's ONNX file was exported from, less any frozen tracker under it."""
    weights, inputs = stored_weights(bundle.model), len(bundle.spec.slots())
    weights = {name[6:]: x for name, x in weights.items() if name.startswith("actor.")} or weights
    try:
        actor = Actor(network_of(bundle), inputs, weights["body.0.weight"].shape[1] - inputs, actions)
        actor.load_state_dict(weights)
    except (RuntimeError, KeyError):
        raise Go2Error(f"{bundle.path}: policy.onnx is not the network that its origin describes") from None
    return actor

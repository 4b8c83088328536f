"""From a learner to a bundle, and from a bundle back into a learner."""

from __future__ import annotations

import subprocess
from functools import lru_cache
from pathlib import Path
from typing import Any

import onnx
import torch

from go2_policy import __version__
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import record_vectors
from go2_policy.errors import Go2Error
from go2_training.export import to_onnx
from go2_training.learn.config import NetworkConfig
from go2_training.learn.networks import Actor
from go2_training.learn.ppo import Ppo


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


def make_bundle(ppo: Ppo, origin: dict[str, Any]) -> Bundle:
    actor, spec = ppo.averaged_actor(), ppo.env.trained_spec()
    with torch.no_grad():
        vectors = record_vectors(spec, actor, torch.zeros(1))
    origin = {
        "made_by": f"go2 train {__version__}",
        **origin,
        "action_std": [round(std, 4) for std in ppo.model.log_std.exp().tolist()],
    }
    return Bundle.create(spec, to_onnx(actor, ppo.env.pipeline.observation_size), vectors, origin)


def network_of(bundle: Bundle) -> NetworkConfig:
    if "network" not in bundle.spec.origin:
        raise Go2Error(f"{bundle.path} was not made by `go2 train`, so its network cannot be rebuilt")
    return NetworkConfig.parse(bundle.spec.origin["network"], f"{bundle.path}: origin.network")


def load_actor(bundle: Bundle) -> Actor:
    """The torch module that a bundle's ONNX file was exported from."""
    stored = onnx.load_from_string(bundle.model).graph.initializer
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}
    inputs = len(bundle.spec.slots())
    try:
        actor = Actor(network_of(bundle), inputs, weights["body.0.weight"].shape[1] - inputs)
        actor.load_state_dict(weights)
    except (RuntimeError, KeyError):
        raise Go2Error(f"{bundle.path}: policy.onnx is not the network that its origin describes") from None
    return actor


def start_from(ppo: Ppo, bundle: Bundle) -> None:
    """Take the bundle's actor. Its critic is gone, so a new one learns alone for a while."""
    try:
        ppo.model.actor.load_state_dict(load_actor(bundle).state_dict())
        ppo.model.log_std.data.copy_(torch.tensor(bundle.spec.origin["action_std"]).log())
    except (RuntimeError, KeyError, TypeError):
        raise Go2Error(
            f"{bundle.path} does not fit this run: leave its policy and actor as they are"
        ) from None
    ppo.average.copy_(ppo.weights)
    ppo.guided_until, ppo.actor_starts_at = 0, ppo.config.critic_first

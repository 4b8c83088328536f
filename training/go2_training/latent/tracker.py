"""The tracker's network: an encoder of reference frames, a finite scalar quantiser, and a decoder."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import TERMS
from go2_training.latent.config import TokenConfig
from go2_training.networks.actor import Policy, linear, mlp
from go2_training.networks.bundles import stored_weights
from go2_training.networks.config import NetworkConfig, network_of, require_task

_TOKEN_SCALE = 2.0  # To about unit variance, like the decoder's other inputs.


def quantize(latent: Tensor, levels: int) -> Tensor:
    """Tokens: each value bounded by tanh, then rounded to one of `levels` even steps from -1 to 1."""
    half = (levels - 1) / 2
    return torch.round((torch.tanh(latent) + 1) * half) / half - 1


class Tracker(Policy):
    """Of the observation, the encoder reads only the reference terms, and the decoder only the others.

    Each has a linear path beside its hidden layers, as a joint's target is mostly its reference.
    """

    tokenizer_columns: Tensor
    body_columns: Tensor

    def __init__(self, spec: PolicySpec, network: NetworkConfig, tokens: TokenConfig) -> None:
        super().__init__()
        self.spec, self.size, self.levels = spec, tokens.size, tokens.levels
        self.mirrored = network.mirror
        is_reference = torch.tensor(["reference" in TERMS[slot.term].needs for slot in spec.slots()])
        self.register_buffer("tokenizer_columns", is_reference.nonzero()[:, 0], persistent=False)
        self.register_buffer("body_columns", (~is_reference).nonzero()[:, 0], persistent=False)
        self._inputs, references = len(is_reference), len(self.tokenizer_columns)
        self.encoder = mlp(references, tokens.encoder, network.activation)
        self.to_latent = linear(tokens.encoder[-1] + references, self.size, 0.6)
        self.decoder = mlp(self.size + len(self.body_columns), network.actor, network.activation)
        self.head = linear(network.actor[-1] + self.size, 12, 0.1)

    @classmethod
    def load(cls, bundle: Bundle) -> Tracker:
        """Frozen."""
        require_task(bundle, "track")
        tokens = TokenConfig.parse(bundle.spec.origin.get("tokens"), f"{bundle.path}: origin.tokens")
        tracker, weights = cls(bundle.spec, network_of(bundle), tokens), stored_weights(bundle.model)
        try:
            tracker.load_state_dict({name: weights[f"tracker.{name}"] for name in tracker.state_dict()})
        except (RuntimeError, KeyError):
            raise Go2Error(
                f"{bundle.path}: policy.onnx is not the tracker that its origin describes"
            ) from None
        return tracker.requires_grad_(False).eval()

    def encode(self, reference: Tensor) -> Tensor:
        """The latent before quantising, from the tokenizer's columns."""
        return self.to_latent(torch.cat([self.encoder(reference), reference], 1))

    def decode(self, tokens: Tensor, body: Tensor) -> Tensor:
        """The joints' actions, from tokens and the body's columns."""
        return self.head(self._decoded(tokens, body))

    def tokens(self, observation: Tensor) -> Tensor:
        return quantize(self._latent(observation), self.levels)

    def pin(self, observation: Tensor) -> Tensor:
        """Append the rounding errors, so that PPO's gradient passes straight through the quantiser.

        Rounded afresh, tokens would flip at each small step, and PPO would take that for a large one.
        """
        latent = self._latent(observation)
        return torch.cat([observation, quantize(latent, self.levels) - latent.tanh()], 1)

    def features(self, observation: Tensor) -> Tensor:
        if observation.shape[1] == self._inputs:
            observation = self.pin(observation)
        tokens = self._latent(observation).tanh() + observation[:, self._inputs :]
        return self._decoded(tokens, observation.index_select(1, self.body_columns))

    def _latent(self, observation: Tensor) -> Tensor:
        return self.encode(observation.index_select(1, self.tokenizer_columns))

    def _decoded(self, tokens: Tensor, body: Tensor) -> Tensor:
        tokens = _TOKEN_SCALE * tokens
        return torch.cat([self.decoder(torch.cat([tokens, body], 1)), tokens], 1)


class DeployedTracker(nn.Module):
    """What a bundle holds: from observations to actions and tokens."""

    def __init__(self, tracker: Tracker) -> None:
        super().__init__()
        self.tracker = tracker

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.tracker.tokens(observation)
        return self.tracker.decode(tokens, observation.index_select(1, self.tracker.body_columns)), tokens

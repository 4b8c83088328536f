"""A trained residual policy, run beside a student that may have other senses."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.resources import without_paths
from go2_training.env.env import Go2Env
from go2_training.learn.bundles import stored_weights
from go2_training.learn.inherit import network_of
from go2_training.learn.networks import Actor

_SHARED = ("tracker_sha256", "residual", "scale", "clip", "base", "primitives", "clip_primitives")


class Teacher:
    """`transform` is the student's entry in a bundle's origin, which the teacher's must agree with."""

    def __init__(self, path: str, transform: dict[str, Any], actions: int, template: Tensor) -> None:
        bundle = Bundle.load(path)
        theirs = bundle.spec.origin.get("transform", {})
        if theirs.get("mode") != "residual":
            raise Go2Error(f"teacher {path} did not learn in residual mode: train one that does")
        for name in (
            name for name in _SHARED if without_paths(theirs.get(name)) != without_paths(transform[name])
        ):
            raise Go2Error(
                f"teacher {path} has another {name}, {theirs.get(name)}: set env.transform to match"
            )
        weights = {name[6:]: x for name, x in stored_weights(bundle).items() if name.startswith("actor.")}
        inputs = len(bundle.spec.slots())
        self._actor = Actor(network_of(bundle), inputs, weights["body.0.weight"].shape[1] - inputs, actions)
        self._actor.load_state_dict(weights)
        self._actor.to(template.device)
        self.pipeline = Pipeline(bundle.spec, template)

    @torch.no_grad()
    def act(self, env: Go2Env) -> Tensor:
        """Its residuals. Call this once in each step."""
        ours, theirs = self.pipeline, env.pipeline
        ours.reset(env.age == 0)
        for name in ("cycle", "last_action", "second_last_action"):
            getattr(ours, name).copy_(getattr(theirs, name))
        return self._actor(ours.observe(env.sensors, env.state.commands))

"""Copying teachers, each where its rule says. Any algorithm can add this to its loss."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.learn.task import Task
from go2_training.learn_config import ImitationConfig

_FEW_ADVISED = 20  # So few samples must not outweigh a whole minibatch.


class Imitation:
    """During the warm start, `warm` is true and only its lesson counts."""

    def __init__(self, task: Task, config: ImitationConfig) -> None:
        start = config.warm_start
        if start.teacher == "$parent":
            raise Go2Error("a student needs a teacher: `go2 train teacher --out DIR`, then --from DIR/bundle")
        self._first = task.lesson("warm_start", start.teacher) if start.iterations else None
        given = {rule: getattr(config, rule) for rule in ("after_kick", "near_steps", "undisturbed")}
        lessons = {rule: each for rule, each in given.items() if each}
        self._lessons = [task.lesson(rule, each.teacher) for rule, each in lessons.items()]
        self._weights = {rule: each.weight for rule, each in lessons.items()}
        self._all = torch.ones(task.env.count, 1, device=task.env.device)

    def advise(self, warm: bool) -> Tensor:
        """Call before each step. Side by side: each teacher's actions, and 1 where they are to be copied."""
        # A teacher that is not yet listened to must still keep up its history.
        advice = [(x.teach(), x.applies()[:, None] if x.applies else self._all) for x in self._lessons]
        if warm and self._first:
            return self._first.teach()
        return torch.cat([self._all[:, :0], *(part for each in advice for part in each)], 1)

    def losses(self, actions: Tensor, advice: Tensor, warm: bool) -> dict[str, Tensor]:
        if warm:
            return {"warm_start": (actions - advice).square().mean()}
        losses = {}
        for (rule, weight), taught in zip(self._weights.items(), advice.split(actions.shape[1] + 1, 1)):
            misses, asked = (actions - taught[:, :-1]).square().mean(1), taught[:, -1]
            losses[rule] = weight * (misses * asked).sum() / asked.sum().clamp(min=_FEW_ADVISED)
        return losses

"""The frozen tracker, standing between a task's policy and the joints."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from go2_policy.errors import Go2Error
from go2_policy.motion.clip import Clip
from go2_policy.motion.files import load_clip
from go2_policy.pipeline.commands import COLUMN, Command
from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.pipeline.reference import reference_of, standing_reference
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot.joints import sdk_indices
from go2_training.latent.config import TransformConfig
from go2_training.latent.procedural_clips import trot_on_the_spot
from go2_training.latent.tracker import Tracker, quantize

_SHARED = {"dt", "joint_names", "default_pose", "kp", "kd", "action_scale", "action_clip"}


class Groups(NamedTuple):
    """What the frozen parts read: the base clip's next frames, the robot's senses, the clip's primitives."""

    tokenizer: Tensor
    proprioception: Tensor
    primitives: Tensor


def _body_columns(tracker: Tracker, spec: PolicySpec) -> list[int]:
    """Where the decoder's inputs are in the task's observation, which must give them the same meaning."""
    ours, theirs = (
        {**each.model_dump(include=_SHARED), "observation.fill": each.observation.fill}
        for each in (spec, tracker.spec)
    )
    for name in (name for name in sorted(theirs) if ours[name] != theirs[name]):
        raise Go2Error(f"env.policy.{name} must be the tracker's: {theirs[name]}")
    places, needed = {slot[:3]: i for i, slot in enumerate(spec.slots())}, tracker.spec.slots()
    terms = {term.name: term for term in tracker.spec.observation.terms}
    columns = []
    for slot in (needed[i] for i in tracker.body_columns.tolist()):
        term = terms[slot.term]
        if term not in spec.observation.terms or slot[:3] not in places:
            raise Go2Error(
                f"env.policy.observation needs the tracker's term {term.model_dump(exclude_defaults=True)}, "
                f"with history {list(term.history or tracker.spec.observation.history)}"
            )
        columns.append(places[slot[:3]])
    return columns


def _base_clip(config: TransformConfig, spec: PolicySpec) -> Clip:
    frequency_hz = spec.commands.vector(Command())[COLUMN["frequency"]]
    if "frequency" in {**spec.commands.ranges, **spec.commands.defaults_by_speed}:
        raise Go2Error("the base clip plays at one speed: give frequency a default, and no range")
    if config.base is None:
        return trot_on_the_spot(spec.dt, frequency_hz)
    clip = load_clip(config.base).resampled(spec.dt)
    if not math.isclose(clip.duration_s * frequency_hz, 1, rel_tol=0.02):
        raise Go2Error(
            f"{config.base} lasts {clip.duration_s:g} s, which must be one cycle of the clock: "
            f"set env.policy.commands.defaults.frequency to {1 / clip.duration_s:.4g}"
        )
    return clip


def _tokenizer_table(tracker: Tracker, clip: Clip) -> Tensor:
    """The encoder's input for each frame of a cycle, and last for standing, with no error of heading."""
    future, count = tracker.spec.observation.future, len(clip)
    cycles = clip.repeated(clip.duration_s + future[-1] * clip.dt)
    frames = [reference_of(cycles, frame, future) for frame in range(count - 1)]
    reference = np.stack([*frames, standing_reference(clip.quat_wxyz[-1:], len(future))[0]])
    zeros = np.zeros((count, 15), np.float32)
    sensors = Sensors(clip.quat_wxyz, zeros[:, :3], zeros[:, :12], zeros[:, :12], zeros[:, :3], zeros[:, :4])
    sensors.reference = reference
    seen = Pipeline(tracker.spec, zeros).observe(sensors, zeros + tracker.spec.commands.vector(Command()))
    return torch.tensor(seen, dtype=torch.float32)[:, tracker.tokenizer_columns]


def _clip_table(config: TransformConfig, clip: Clip) -> Tensor:
    """The action that the clip gives each primitive in each frame of a cycle, and last for standing."""
    table = np.full((len(clip), max(1, len(config.primitives))), -1.0)
    for column, (name, each) in enumerate(sorted(config.primitives.items())):
        if name in (config.clip_primitives or ()):
            leg = clip.q[:-1, each.first_slot : each.first_slot + 3]
            rest = np.array(each.rest or leg[0])
            way = each.pose - rest
            table[:-1, column] = 2 * (leg - rest) @ way / max(way @ way, 1e-9) - 1
            if table[:, column].max() < 0:
                raise Go2Error(f"the base clip never takes leg {each.leg} half-way to the pose of {name}")
    return torch.tensor(table, dtype=torch.float32)


class ActionTransform(nn.Module):
    """From meta-actions (N, `size`) to the joints' actions. It has no state, and nothing in it learns."""

    _body: Tensor
    _clock: Tensor
    _table: Tensor
    _from_clip: Tensor
    _moments: Tensor
    _legs: Tensor
    _poses: Tensor
    _rests: Tensor

    def __init__(self, tracker: Tracker, config: TransformConfig, spec: PolicySpec) -> None:
        super().__init__()
        self.tracker, self.config = tracker, config
        self._primitives = [config.primitives[name] for name in sorted(config.primitives)]
        asked = [name for name in sorted(config.primitives) if name not in (config.clip_primitives or ())]
        self._columns = [
            tracker.size + asked.index(x) if x in asked else None for x in sorted(config.primitives)
        ]
        self.size, clip = tracker.size + len(asked), _base_clip(config, spec)
        self.register_buffer("_body", torch.tensor(_body_columns(tracker, spec)))
        self._keep_time(spec, _tokenizer_table(tracker, clip))
        self.register_buffer("_from_clip", _clip_table(config, clip))
        # Each primitive's joints, pose and rest as actions, in the policy's order.
        rows = np.zeros((3, len(self._primitives), 12))
        for index, each in enumerate(self._primitives):
            rows[:, index, each.first_slot : each.first_slot + 3] = (
                (1, 1, 1),
                each.pose,
                each.rest or each.pose,
            )
        rows = rows[..., sdk_indices(spec.joint_names)]
        rows[1:] = (rows[1:] - spec.default_pose) / spec.action_scale
        for name, values in zip(("_legs", "_poses", "_rests"), rows):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def _keep_time(self, spec: PolicySpec, table: Tensor) -> None:
        """The clock in the observation picks the base clip's frame, so a bundle needs no clip beside it."""
        slots = [slot[:3] for slot in spec.slots()]
        hands = [(name, "FR", 0) for name in ("clock", "clock_cos")]
        if not set(hands) <= set(slots):
            raise Go2Error(
                "env.policy.observation needs the terms clock and clock_cos, to time the base clip"
            )
        angle = 2 * math.pi * torch.arange(len(table) - 1) / (len(table) - 1)
        self.register_buffer("_clock", torch.tensor([slots.index(hand) for hand in hands]))
        self.register_buffer("_moments", torch.stack([angle.sin(), angle.cos()]))
        self.register_buffer("_table", table)

    def groups(self, observation: Tensor) -> Groups:
        nearness = observation.index_select(1, self._clock) @ self._moments
        # A standing robot's clock reads zero, which is near to no frame.
        row = torch.cat([nearness, 1e-3 + 0 * nearness[:, :1]], 1).argmax(1)
        tokenizer, primitives = (table.index_select(0, row) for table in (self._table, self._from_clip))
        return Groups(tokenizer, observation.index_select(1, self._body), primitives)

    def forward(
        self, meta_action: Tensor, groups: Groups, teachers: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The joints' actions, and the tokens decoded. In mixed mode, the rows `teachers` hold residuals."""
        meta_action = meta_action.clamp(-self.config.clip, self.config.clip)
        tokens = self.tokens(meta_action, groups.tokenizer, teachers)
        action = self.tracker.decode(tokens, groups.proprioception)
        for index, (primitive, column, leg) in enumerate(zip(self._primitives, self._columns, self._legs)):
            asked = groups.primitives[:, index, None] if column is None else meta_action[:, column, None]
            share = (asked >= 0).float() if primitive.mode == "discrete" else (asked.clamp(-1, 1) + 1) / 2
            if primitive.rest:
                action = action + leg * (self._rests[index] - action)
            action = action + share * leg * (self._poses[index] - action)
        return action, tokens

    def tokens(self, meta_action: Tensor, tokenizer: Tensor, teachers: Tensor | None = None) -> Tensor:
        config, tracker = self.config, self.tracker
        latent = config.scale * meta_action[:, : tracker.size]
        if config.mode != "residual" and teachers is None:
            return quantize(latent, tracker.levels)
        base = tracker.encode(tokenizer)
        if config.residual == "before":
            tokens = quantize(base + latent, tracker.levels)
        else:
            tokens = quantize(base, tracker.levels) + latent
        return (
            tokens if teachers is None else tokens.where(teachers[:, None], quantize(latent, tracker.levels))
        )

    def as_direct(self, residual: Tensor, tokenizer: Tensor) -> Tensor:
        """The direct meta-action whose tokens are nearest to this residual's."""
        residual, edge = residual.clamp(-self.config.clip, self.config.clip), 1 - 0.5 / self.tracker.levels
        tokens = self.tokens(residual, tokenizer, torch.ones_like(residual[:, 0], dtype=torch.bool))
        latent = tokens.clamp(-edge, edge).atanh() / self.config.scale
        return torch.cat([latent, residual[:, self.tracker.size :]], 1)


class LatentPolicy(nn.Module):
    """What a latent task's bundle holds: from observations to the joints' actions and the tokens."""

    def __init__(self, actor: nn.Module, transform: ActionTransform) -> None:
        super().__init__()
        self.actor, self.transform = actor, transform

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        return self.transform(self.actor(observation), self.transform.groups(observation))

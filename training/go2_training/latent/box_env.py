"""Push a clip's prop to a mark. The log's `lift_rate` is the share of episodes in which it was `lifted`."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Callable, Sequence

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.motion.files import load_clip
from go2_policy.pipeline.goal import goal_offset, twist_to_goal
from go2_policy.robot.rotations import rotation_matrix
from go2_policy.terrain.shapes import Box
from go2_training.backends.base import PropShape, Robots, WorldSpec
from go2_training.latent.config import BoxEnvConfig
from go2_training.latent.latent_env import LatentEnv, floor_pose
from go2_training.motion.library import MotionLibrary, Placement

_NOSE_M = 0.34  # Ahead of the trunk's origin.
_LEAN_M = 0.25  # How far into the box a robot that is lined up aims.
_LINED_UP_M = 0.15
_DONE_SHARE = 0.75  # Of the tolerance. Any nearer, and a box that slides just past is chased round its mark.
_LIFTED_M = 0.01


class BoxEnv(LatentEnv):
    """Each episode turns the clip's scene to a new heading. `marks_m` holds x and y.

    Attributes:
        first_contact: The frame in which the clip's prop starts to move.
        lifted: In this episode, and since that frame, the whole box has been clear of what it stood on.
    """

    config: BoxEnvConfig
    supplied = (*LatentEnv.supplied, "prop")
    terminations = ("low_trunk", "tilt")  # The trunk may touch things: it is what pushes.
    misses = ("final_distance_m",)

    def _world(self, world: WorldSpec) -> WorldSpec:
        box = self.config.box
        clip = load_clip(box.clip)
        if clip.prop is None:
            raise Go2Error(f"env.box.clip: {box.clip} has no prop; name a clip with one, such as push_box")
        self._library = MotionLibrary([clip], self.config.policy.dt, self.device, mirror=False)
        support_m = tuple(clip.prop.support.size_m) if clip.prop.support else None
        return replace(
            world, prop=PropShape(tuple(clip.prop.size_m), clip.prop.mass_kg, box.friction, support_m)
        )

    def _prepare(self) -> None:
        super()._prepare()
        self.tolerances = (self.config.box.within_m,)
        self.marks_m = torch.zeros(self.count, 2, device=self.device)
        self._scenes = Placement(
            torch.zeros(self.count, 3, device=self.device), torch.zeros_like(self.marks_m[:, 0])
        )
        self._sizes = self._library.props(self.age, self.age)
        self._pushed = torch.zeros_like(self.age, dtype=torch.bool)
        self.first_contact, self.lifted = int(self._library.first_contacts()[0]), self._pushed.clone()
        self._rest_m = self._sizes.position_m[:, 2] - self._sizes.size_m[:, 2] / 2
        self._lifts, self._lift_rate = torch.zeros(2, device=self.device), 0.0

    def outcomes(self, total: Callable[[Tensor], Tensor] = lambda sums: sums) -> dict[str, float]:
        lifts, episodes = total(self._lifts).tolist()
        self._lifts.zero_()
        self._lift_rate = lifts / episodes if episodes else self._lift_rate
        return {**super().outcomes(total), "lift_rate": self._lift_rate}

    def _starting_state(self, ids: Tensor) -> Robots:
        robots = super()._starting_state(ids)
        robots.position_m[:, :2] = self.random.around_zero(self.config.box.start_error_m, len(ids), 2)
        self._scenes.yaw_rad[ids] = self.random.around_zero(math.pi, len(ids))
        robots.position_m, robots.quat_wxyz = self._scene(ids)(robots.position_m, robots.quat_wxyz)
        return robots

    def _scene(self, ids: Tensor) -> Placement:
        return Placement(*(values[ids] for values in self._scenes))

    def _restart(self, ids: Tensor, robots: Robots | None = None) -> None:
        self._lifts += torch.stack([self.lifted[ids], self.age[ids] > self.first_contact]).sum(1)
        self.lifted.index_fill_(0, ids, False)
        super()._restart(ids, robots)
        config, zeros, scene = self.config.box, torch.zeros_like(ids), self._scene(ids)
        start = self._library.props(zeros, zeros, scene)
        self.backend.place_props(
            ids, start.position_m, start.quat_wxyz, start.support_position_m, start.support_quat_wxyz
        )
        frame = (self.random.uniform(config.way, len(ids)) * self._library.lengths[0]).long()
        error_m = self.random.around_zero(config.mark_error_m, len(ids), 2)
        self.marks_m[ids] = self._library.props(zeros, frame, scene).position_m[:, :2] + error_m
        self._pushed.index_fill_(0, ids, False)

    def _aim(self, robots: Robots) -> tuple[Tensor, Tensor, Tensor | None]:
        """The twist leads behind the box, then through it, and ends when the box has been on its mark."""
        position_m, quat_wxyz = self._box()
        lowest_m = position_m[:, 2] - (rotation_matrix(quat_wxyz)[:, 2].abs() * self._sizes.size_m).sum(1) / 2
        self.lifted |= (lowest_m > self._rest_m + _LIFTED_M) & (self.age > self.first_contact)
        pose, box = floor_pose(robots.position_m, robots.quat_wxyz), floor_pose(position_m, quat_wxyz)
        way_m = self.marks_m - box[:, :2]
        distance_m, heading = way_m.norm(dim=1, keepdim=True), torch.atan2(way_m[:, 1:], way_m[:, :1])
        self._pushed |= distance_m[:, 0] < _DONE_SHARE * self.config.box.within_m
        aside_m = goal_offset(torch.cat([box[:, :2], heading], 1), pose)[:, 1:2]
        lean_m = (distance_m + 0.05).clamp(max=_LEAN_M) * torch.exp(-(aside_m / _LINED_UP_M).square())
        behind_m = _NOSE_M + self._sizes.size_m[:, :1] / 2 - lean_m
        goal = torch.cat([box[:, :2] - behind_m * way_m / distance_m.clamp(min=1e-6), heading], 1)
        seen, mark = goal_offset(pose, box), goal_offset(pose, torch.cat([self.marks_m, heading], 1))
        prop = torch.cat([seen[:, :2], mark[:, :2], seen[:, 2:]], 1)
        return twist_to_goal(pose, goal) * ~self._pushed[:, None], distance_m, prop

    def _box(self) -> tuple[Tensor, Tensor]:
        """Finite, even in a simulation that has diverged and is about to be restarted."""
        position_m, quat_wxyz = self.backend.props()
        return position_m.nan_to_num().clamp(-100, 100), quat_wxyz.nan_to_num(0.5)

    def _boxes(self) -> Sequence[Box]:
        fixed = self._library.props(torch.zeros_like(self.age), self.age, self._scenes)
        support = Box(fixed.support_position_m, fixed.support_size_m / 2, fixed.support_quat_wxyz)
        position_m, quat_wxyz = self._box()
        return Box(position_m, fixed.size_m / 2, quat_wxyz), support

"""A clip: the robot's pose at even steps of time, over a floor at z = 0."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Callable, NamedTuple, Sequence, Tuple

import numpy as np
from numpy.typing import ArrayLike

from go2_policy.arrays import Array
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import (
    body_to_world,
    quat_conjugate,
    quat_from_yaw,
    quat_multiply,
    rpy_from_quat,
    world_to_body,
)

CONTACT_HEIGHT_M = 0.008
"""A sole lower than this is on the ground."""
LOOP_S = 4.0
"""Whatever plays a loop repeats it for at least this long."""

Track = Tuple[np.ndarray, np.ndarray]
"""A body's positions (T, 3) and quaternions (T, 4)."""

_OTHER_SIDE = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]


class Frames(NamedTuple):
    """Frames of clips, in numpy or torch, with any leading shape.

    Attributes:
        position_m: The trunk's, in the world.
        lin_vel: The trunk's, in its own frame, as is `ang_vel`.
        contact: FR, FL, RR, RL; 1 on the ground and 0 in the air.
    """

    position_m: Array
    quat_wxyz: Array
    q: Array
    lin_vel: Array
    ang_vel: Array
    dq: Array
    contact: Array

    @classmethod
    def of(cls, rows: Array) -> Frames:
        """Views of rows of `Clip.table`."""
        edges = (0, 3, 7, 19, 22, 25, 37, 41)
        return cls(*(rows[..., start:end] for start, end in zip(edges, edges[1:])))


@dataclass(frozen=True, eq=False)
class Support:
    """A fixed box, such as a table. `size_m` is its edges and `position_m` its centre."""

    size_m: np.ndarray
    position_m: np.ndarray
    yaw_rad: float = 0.0


@dataclass(frozen=True, eq=False)
class Prop:
    """A box that the robot moves: its edges, and the pose of its centre in each frame."""

    size_m: np.ndarray
    mass_kg: float
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    support: Support | None = None

    def scaled(self, factor: float) -> Prop:
        under = self.support
        support = under and Support(factor * under.size_m, factor * under.position_m, under.yaw_rad)
        return Prop(factor * self.size_m, self.mass_kg, factor * self.position_m, self.quat_wxyz, support)


def continuous(quat_wxyz: np.ndarray) -> np.ndarray:
    """Unit quaternions, each with the sign that is nearer to the one before."""
    flips = np.where((quat_wxyz[1:] * quat_wxyz[:-1]).sum(-1) < 0, -1.0, 1.0)
    signs = np.cumprod(np.concatenate([[1.0], flips]))
    return quat_wxyz * (signs / np.linalg.norm(quat_wxyz, axis=-1))[:, None]


def _between(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(at, np.arange(len(rows)), column) for column in rows.T], -1)


@dataclass(frozen=True, eq=False)
class Clip:
    """Two frames or more, `dt` seconds apart.

    Attributes:
        position_m: The trunk's, (T, 3).
        quat_wxyz: Trunk to world, (T, 4).
        q: Joint angles in the SDK's order, (T, 12).
        loop: Whether the last frame is the first of another cycle, which starts where this one ends.
        weight: How often training draws it, relative to other clips.
        losses: What is missing from the log that it was cut from.
    """

    name: str
    dt: float
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    q: np.ndarray
    loop: bool = False
    weight: float = 1.0
    prop: Prop | None = None
    losses: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.q)

    @property
    def duration_s(self) -> float:
        return (len(self) - 1) * self.dt

    @cached_property
    def feet_m(self) -> np.ndarray:
        """The feet's centres in the world, (T, 4, 3)."""
        return self.position_m[:, None] + body_to_world(self.quat_wxyz[:, None], foot_kinematics(self.q)[0])

    @cached_property
    def table(self) -> np.ndarray:
        """All the fields of `Frames` side by side, (T, 41). Velocities are central differences."""
        quat = continuous(self.quat_wxyz)
        velocity, turn, dq = (np.gradient(rows, self.dt, axis=0) for rows in (self.position_m, quat, self.q))
        ang_vel = 2 * quat_multiply(quat_conjugate(quat), turn)[:, 1:]
        contact = self.feet_m[..., 2] < FOOT_RADIUS_M + CONTACT_HEIGHT_M
        return np.hstack([self.position_m, quat, self.q, world_to_body(quat, velocity), ang_vel, dq, contact])

    def frames(self, index: ArrayLike) -> Frames:
        """The frames with these numbers. Beyond either end, the frame at that end is held."""
        return Frames.of(self.table.take(np.asarray(index), axis=0, mode="clip"))

    def at(self, index: np.ndarray) -> Clip:
        """A clip of the poses at these frame numbers, which need not be whole."""

        def pick(position_m: np.ndarray, quat_wxyz: np.ndarray) -> Track:
            return _between(position_m, index), continuous(_between(continuous(quat_wxyz), index))

        return replace(self._with_tracks(pick), q=_between(self.q, index))

    def resampled(self, dt: float) -> Clip:
        """The same motion at the same speed, in frames `dt` apart. Less than one step may go from its end."""
        if math.isclose(dt, self.dt):
            return self
        count = max(int(self.duration_s / dt + 1e-6), 1) + 1
        return replace(self.at(np.arange(count) * dt / self.dt), dt=dt)

    def mirrored(self) -> Clip:
        """Left for right, in the world's x-z plane."""
        flip = np.array([1.0, -1.0, 1.0])
        image = self._with_tracks(
            lambda position, quat: (position * flip, quat * [1.0, -1.0, 1.0, -1.0]),
            lambda support: Support(support.size_m, support.position_m * flip, -support.yaw_rad),
        )
        return replace(image, name=f"{self.name}_mirrored", q=self.q[:, _OTHER_SIDE] * ([-1.0, 1.0, 1.0] * 4))

    def placed(self, xy_m: ArrayLike = (0.0, 0.0), yaw_rad: float = 0.0) -> Clip:
        """Moved over the floor, prop and all, so that its first frame has this place and heading."""
        angle_rad = yaw_rad - self.yaw_rad(0)
        turn = quat_from_yaw(np.array(angle_rad))
        start, goal = self.position_m[0] * [1, 1, 0], np.append(xy_m, 0.0)

        def move(position_m: np.ndarray) -> np.ndarray:
            return goal + body_to_world(turn, position_m - start)

        return self._with_tracks(
            lambda position, quat: (move(position), quat_multiply(turn, quat)),
            lambda support: Support(support.size_m, move(support.position_m), support.yaw_rad + angle_rad),
        )

    def repeated(self, seconds: float) -> Clip:
        """A loop's whole cycles, end to end, for at least this long. Any other clip stays as it is."""
        if not self.loop or self.prop is not None:
            return self
        cycles = [self]
        for _ in range(1, math.ceil(seconds / self.duration_s - 1e-6)):
            cycles.append(self.placed(cycles[-1].position_m[-1, :2], cycles[-1].yaw_rad(-1)))
        return joined(cycles)

    def yaw_rad(self, index: int) -> float:
        return float(rpy_from_quat(self.quat_wxyz[index])[2])

    def _with_tracks(
        self,
        change: Callable[[np.ndarray, np.ndarray], Track],
        change_support: Callable[[Support], Support] = lambda support: support,
    ) -> Clip:
        prop = self.prop
        if prop is not None:
            support = None if prop.support is None else change_support(prop.support)
            prop = Prop(prop.size_m, prop.mass_kg, *change(prop.position_m, prop.quat_wxyz), support)
        position_m, quat_wxyz = change(self.position_m, self.quat_wxyz)
        return replace(self, position_m=position_m, quat_wxyz=quat_wxyz, prop=prop)


def joined(clips: Sequence[Clip]) -> Clip:
    """One after another, less their props. Each one's first frame replaces the last of the one before."""

    def rows(name: str) -> np.ndarray:
        return np.concatenate([getattr(clip, name)[:-1] for clip in clips] + [getattr(clips[-1], name)[-1:]])

    position_m, quat_wxyz, q = rows("position_m"), continuous(rows("quat_wxyz")), rows("q")
    return replace(clips[0], position_m=position_m, quat_wxyz=quat_wxyz, q=q, prop=None)

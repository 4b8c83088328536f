"""Many clips in one table, so that a whole batch of environments looks its frames up at once."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

import numpy as np
import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.motion.clip import LOOP_S, Clip, Frames
from go2_policy.motion.files import load_clip
from go2_policy.robot.rotations import body_to_world, quat_from_yaw, quat_multiply

MAX_LIBRARY_FRAMES = 5_000_000
"""Mirror images included: 28 hours at 50 Hz, in 1.2 GB of tables."""
_MOVED_M = 0.002


class Placement(NamedTuple):
    """Where each environment's copy of its clip starts: origins (N, 3) and headings (N,)."""

    origin_m: Tensor
    yaw_rad: Tensor

    def __call__(self, position_m: Tensor, quat_wxyz: Tensor) -> tuple[Tensor, Tensor]:
        """Poses (N, ..., 3) and (N, ..., 4) of a clip, in the world."""
        batch = (len(self.yaw_rad), *[1] * (position_m.dim() - 2), -1)
        turn = quat_from_yaw(self.yaw_rad).reshape(batch)
        return self.origin_m.reshape(batch) + body_to_world(turn, position_m), quat_multiply(turn, quat_wxyz)


class Props(NamedTuple):
    """A row for each environment. A box that its clip lacks has edges of zero."""

    present: Tensor
    size_m: Tensor
    mass_kg: Tensor
    position_m: Tensor
    quat_wxyz: Tensor
    support_size_m: Tensor
    support_position_m: Tensor
    support_quat_wxyz: Tensor


def _prop_rows(clip: Clip) -> np.ndarray:
    """The fields of `Props` after the first, side by side, for each frame."""
    rows, prop = np.zeros((len(clip), 21)), clip.prop
    rows[:, [7, 17]] = 1.0
    if prop is not None:
        rows[:, :4] = [*prop.size_m, prop.mass_kg]
        rows[:, 4:11] = np.hstack([prop.position_m, prop.quat_wxyz])
        if prop.support is not None:
            support = prop.support
            rows[:, 11:] = [*support.size_m, *support.position_m, *quat_from_yaw(np.array(support.yaw_rad))]
    return rows


class MotionLibrary:
    """Clips in frames `dt` apart, each starting at the origin and facing +x.

    `clips` may be paths or shipped names. With `mirror`, their mirror images follow them, in the same order.
    In the methods, `clip` and `frame` hold an index for each environment. Past its end a clip holds still
    in its last frame.
    """

    def __init__(
        self,
        clips: Sequence[Clip | str | Path],
        dt: float,
        device: torch.device | str = "cpu",
        mirror: bool = True,
    ) -> None:
        if not clips:
            raise Go2Error("the motion library is empty: name at least one clip")
        loaded, frames = [], 0.0
        for clip in (clip if isinstance(clip, Clip) else load_clip(clip) for clip in clips):
            if clip.losses:
                raise Go2Error(f"{clip.losses[0]}: save what is left with `go2 motion convert`")
            cycles = math.ceil(LOOP_S / clip.duration_s) if clip.loop else 1
            frames += (1 + mirror) * (cycles * clip.duration_s / dt + 1)
            if frames > MAX_LIBRARY_FRAMES:
                raise Go2Error(
                    f"the motion library passes its limit of {MAX_LIBRARY_FRAMES:,} frames at {clip.name}: "
                    "give fewer clips or speeds, or no mirror images"
                )
            loaded.append(clip)
        self.clips = [clip.repeated(LOOP_S).resampled(dt).placed() for clip in loaded]
        self.clips += [clip.mirrored() for clip in self.clips if mirror]
        self.names = [clip.name for clip in self.clips]
        self.dt, self.device = dt, torch.device(device)
        self.lengths = torch.tensor([len(clip) for clip in self.clips], device=device)
        self._first = self.lengths.cumsum(0) - self.lengths
        self._table = self._stacked(lambda clip: replace(clip).table)  # A copy, as a clip keeps its table.
        self._props = self._stacked(_prop_rows)

    def __len__(self) -> int:
        return len(self.clips)

    def frames(self, clip: Tensor, frame: Tensor, placement: Placement | None = None) -> Frames:
        frames = Frames.of(self._look_up(self._table, clip, frame))
        if placement is None:
            return frames
        return Frames(*placement(frames.position_m, frames.quat_wxyz), *frames[2:])

    def future(
        self, clip: Tensor, frame: Tensor, offsets: Tensor, placement: Placement | None = None
    ) -> Frames:
        """The frames `offsets` (K,) ahead, each field (N, K, ...)."""
        return self.frames(clip[:, None], frame[:, None] + offsets, placement)

    def props(self, clip: Tensor, frame: Tensor, placement: Placement | None = None) -> Props:
        size, mass, *rest = self._look_up(self._props, clip, frame).split([3, 1, 3, 4, 3, 3, 4], -1)
        box, support_size, support = (rest[0], rest[1]), rest[2], (rest[3], rest[4])
        if placement is not None:
            box, support = placement(*box), placement(*support)
        return Props(mass[..., 0] > 0, size, mass[..., 0], *box, support_size, *support)

    def first_contacts(self) -> Tensor:
        """For each clip, the frame in which its prop starts to move; its length if none does."""
        moved = [
            np.linalg.norm(prop.position_m - prop.position_m[0], axis=1) > _MOVED_M
            if prop
            else [False] * len(clip)
            for clip, prop in ((clip, clip.prop) for clip in self.clips)
        ]
        return torch.tensor([np.argmax([*frames, True]) for frames in moved], device=self.device)

    def _stacked(self, rows_of: Callable[[Clip], np.ndarray]) -> Tensor:
        """Filled a clip at a time, so that there is never a second copy of the whole."""
        table = np.empty((int(self.lengths.sum()), rows_of(self.clips[0]).shape[1]), np.float32)
        for first, clip in zip(self._first.tolist(), self.clips):
            table[first : first + len(clip)] = rows_of(clip)
        return torch.from_numpy(table).to(self.device)

    def _look_up(self, table: Tensor, clip: Tensor, frame: Tensor) -> Tensor:
        rows = self._first[clip] + torch.minimum(frame.clamp(min=0), self.lengths[clip] - 1)
        return table.index_select(0, rows.flatten()).view(*rows.shape, table.shape[1])

"""How a robot moved, and where a player is in it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.motion.clip import Clip, Prop
from go2_policy.robot.rotations import quat_from_yaw
from go2_sim_bridge.view.floor import Floor

MAX_RECORDINGS = 64
_CELL_M, _CELL_WITH_PROP_M = (1.2, 0.8), (1.5, 0.9)


@dataclass(frozen=True, eq=False)
class Recording:
    """N samples at any rate, even or not. The floor is at z = 0, and joints and feet are in the SDK's order.

    Attributes:
        times_s: (N,), never falling.
        position_m: The trunk's, in the world; (N, 3).
        quat_wxyz: Likewise; (N, 4).
        q: (N, 12).
        foot_contact: (N, 4), if it is known.
        prop: A box with a pose for each sample.
    """

    name: str
    times_s: np.ndarray
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    q: np.ndarray
    foot_contact: np.ndarray | None = None
    prop: Prop | None = None

    @classmethod
    def of(cls, clip: Clip) -> Recording:
        index = np.arange(len(clip))
        frames = clip.frames(index)
        return cls(clip.name, index * clip.dt, *frames[:3], frames.contact, clip.prop)

    def __post_init__(self) -> None:
        count = np.size(self.times_s)
        if not count:
            raise Go2Error(f"{self.name} has no samples to play")
        widths = {"times_s": (), "position_m": (3,), "quat_wxyz": (4,), "q": (12,), "foot_contact": (4,)}
        for field, width in widths.items():
            if field == "foot_contact" and self.foot_contact is None:
                continue
            values = np.asarray(getattr(self, field))
            if values.shape != (count, *width):
                raise Go2Error(f"{self.name}: {field} has shape {values.shape}, not {(count, *width)}")
            self._refuse(~np.isfinite(values.reshape(count, -1)).all(1), f"{field} is not finite")
            object.__setattr__(self, field, values)
        self._refuse(np.diff(self.times_s, prepend=self.times_s[0]) < 0, "time goes back")
        self._refuse(~self.quat_wxyz.any(1), "the quaternion is zero")

    def _refuse(self, bad: np.ndarray | np.bool_, problem: str) -> None:
        if bad.any():
            raise Go2Error(f"{self.name}: {problem} at sample {bad.argmax()}")

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1] - self.times_s[0])

    def on_the_floor(self) -> Recording:
        """For a path from odometry, which drifts, and climbs stairs that are not drawn."""
        floor, poses = Floor(), np.hstack([self.position_m, self.quat_wxyz, self.q])
        contacts = np.ones((len(poses), 4)) if self.foot_contact is None else self.foot_contact
        heights_m = list(map(floor.trunk_height_m, self.times_s, poses, contacts > 0.5))
        return replace(self, position_m=np.column_stack([self.position_m[:, :2], heights_m]))

    def at(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Position, quaternion and joints as one vector, and the contacts, this long after the start."""
        pose, before = self._between(time_s, self.position_m, self.quat_wxyz, self.q)
        return pose, np.zeros(4, bool) if self.foot_contact is None else self.foot_contact[before] > 0.5

    def boxes_at(self, time_s: float) -> list[np.ndarray]:
        """Position and quaternion of the prop, and then of its support, where there is one."""
        if self.prop is None:
            return []
        poses = [self._between(time_s, self.prop.position_m, self.prop.quat_wxyz)[0]]
        support = self.prop.support
        if support is not None:
            poses.append(np.hstack([support.position_m, quat_from_yaw(np.array(support.yaw_rad))]))
        return poses

    def _between(self, time_s: float, *columns: np.ndarray) -> tuple[np.ndarray, int]:
        """The columns, of which the first two are a pose, at that time; and the sample before it."""
        times = self.times_s
        time_s = times[0] + min(max(time_s, 0.0), self.duration_s)
        before = int(np.searchsorted(times, time_s + 1e-9, "right")) - 1
        after = min(before + 1, len(times) - 1)
        share = (time_s - times[before]) / (times[after] - times[before]) if after > before else 0.0
        a, b = (np.hstack([column[i] for column in columns]) * 1.0 for i in (before, after))
        b[3:7] *= math.copysign(1.0, a[3:7] @ b[3:7])  # Either sign is the same rotation.
        pose = a + share * (b - a)
        pose[3:7] /= np.linalg.norm(pose[3:7])
        return pose, before


class Playhead:
    """Time in several recordings at once. One that has ended holds its last pose.

    Attributes:
        in_place: Each robot stays on its cell of the grid, as on a treadmill.
        contacts: Feet on the ground are marked.
    """

    def __init__(self, recordings: Sequence[Recording], speed: float = 1.0) -> None:
        if not 1 <= len(recordings) <= MAX_RECORDINGS:
            raise Go2Error(f"there are {len(recordings)} recordings: play 1 to {MAX_RECORDINGS} at once")
        if not 0 < speed < math.inf:
            raise Go2Error(f"the speed is {speed:g}: give a number above 0")
        self.recordings, self.speed, self.time_s = recordings, speed, 0.0
        self.duration_s = max(recording.duration_s for recording in recordings)
        self.playing, self.reverse, self.loop, self.in_place = True, False, True, len(recordings) > 1
        self.contacts = True
        columns = math.ceil(math.sqrt(len(recordings)))
        cell_m = _CELL_WITH_PROP_M if any(recording.prop for recording in recordings) else _CELL_M
        self._cells_m = np.array([divmod(index, columns) for index in range(len(recordings))]) * cell_m

    def advance(self, wall_s: float) -> None:
        if not self.playing:
            return
        time_s = self.time_s + wall_s * self.speed * (-1 if self.reverse else 1)
        if not 0 <= time_s <= self.duration_s:
            self.playing = self.loop and self.duration_s > 0
            time_s = time_s % self.duration_s if self.playing else time_s
        self.seek(time_s)

    def seek(self, time_s: float) -> None:
        self.time_s = min(max(time_s, 0.0), self.duration_s)

    def step(self, direction: int) -> None:
        """Pause on the next sample (1) or the one before (-1), of whichever recording has the nearest."""
        times = []
        for recording in self.recordings:
            start_s = recording.times_s[0]
            index = np.searchsorted(recording.times_s, start_s + self.time_s + direction * 1e-6)
            index -= direction < 0
            times += (
                [float(recording.times_s[index] - start_s)] if 0 <= index < len(recording.times_s) else []
            )
        self.playing = False
        self.seek(min(times, key=lambda time_s: abs(time_s - self.time_s), default=self.time_s))

    def toggle(self) -> None:
        if not self.playing and self.time_s == (0.0 if self.reverse else self.duration_s):
            self.restart()
        else:
            self.playing = not self.playing

    def restart(self) -> None:
        self.time_s, self.playing = self.duration_s if self.reverse else 0.0, True

    def boxes(self) -> np.ndarray:
        """The poses (B, 7) of every prop and support, each moved to the grid as its robot is."""
        rows = []
        for recording, cell_m in zip(self.recordings, self._cells_m):
            for pose in recording.boxes_at(self.time_s):
                pose[:2] += cell_m - recording.at(self.time_s if self.in_place else 0.0)[0][:2]
                rows.append(pose)
        return np.reshape(rows, (-1, 7))

    def poses(self) -> tuple[np.ndarray, np.ndarray]:
        """Every robot's pose (R, 19) and contacts (R, 4), laid out on the grid."""
        poses, contacts = map(np.array, zip(*(recording.at(self.time_s) for recording in self.recordings)))
        starts_m = np.array([recording.position_m[0, :2] for recording in self.recordings])
        poses[:, :2] = self._cells_m + (0.0 if self.in_place else poses[:, :2] - starts_m)
        return poses, contacts & self.contacts

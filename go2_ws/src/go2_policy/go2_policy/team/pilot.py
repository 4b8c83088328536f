"""Decides whether a team may drive, and how. It owns no thread, socket or clock."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.status.modes import Answer, Mode
from go2_policy.team.conventions import ARRIVED_M, body_velocity, push_of, spread_observation
from go2_policy.team.limits import MAX_REACH_M
from go2_policy.team.policy import TeamPolicy

TOUCHING_M = 0.8
"""Two Go2s whose centres are closer than this may touch."""
_STATUS_TIMEOUT_S = 0.5
_BRAKING_STEPS = 10  # Then silence, which leaves cmd_vel to whoever else would steer.


class _Pose(NamedTuple):
    stamp_s: float
    frame: str
    position: complex
    yaw_rad: float


class Pilot:
    """Call `step` every `STEP_S`. Whatever stops a driving team keeps it stopped until `start`.

    Attributes:
        state: waiting, driving, arrived or stopped. A team that has arrived holds its places.
        reason: Why it waits, or why it stopped.
        gap_m: The furthest that any landmark is from a robot, when last it drove.
    """

    def __init__(
        self, policy: TeamPolicy, names: Sequence[str], pose_timeout_s: float, autostart: bool
    ) -> None:
        self._policy, self._timeout_s, self._autostart = policy, pose_timeout_s, autostart
        self._names = [name or "the robot" for name in names]
        self._poses: dict[int, _Pose] = {}
        self._reports: dict[int, tuple[float, str]] = {}
        self._before: list[_Pose] = []
        self._velocity = np.zeros(len(names), complex)
        self._braking = 0
        self.landmarks, self.landmarks_frame = np.zeros(0, complex), ""
        self.state, self.reason, self.gap_m = "waiting", "", math.nan

    @property
    def driving(self) -> bool:
        return self.state in ("driving", "arrived")

    def set_landmarks(self, points: Sequence[complex], frame: str = "") -> None:
        """Without a `frame` they are in the poses'. Raises Go2Error, and keeps the old, for unusable ones."""
        if len(points) != len(self._names):
            raise Go2Error(f"there are {len(points)} landmarks for {len(self._names)} robots: give one each")
        if not all(math.hypot(point.real, point.imag) <= MAX_REACH_M for point in points):
            raise Go2Error(f"a landmark is not within {MAX_REACH_M:g} m of the origin: give them in metres")
        least_m = 2 * self._policy.spec.arena.radius_m
        for one, other in itertools.combinations(points, 2):
            if abs(one - other) < least_m - 1e-6:
                raise Go2Error(
                    f"two landmarks are {abs(one - other):.2f} m apart: leave {least_m:g} m or more"
                )
        self.landmarks, self.landmarks_frame = np.array(points, complex), frame

    def hear_pose(self, robot: int, stamp_s: float, frame: str, xy_m: complex, quat_wxyz: np.ndarray) -> None:
        """A tracker that has lost a robot may send zeros or NaN. That is no pose, so the last grows stale."""
        if math.hypot(xy_m.real, xy_m.imag) <= MAX_REACH_M and 0.9 < math.hypot(*quat_wxyz) < 1.1:
            self._poses[robot] = _Pose(stamp_s, frame, xy_m, float(rpy_from_quat(quat_wxyz)[2]))

    def hear_status(
        self, robot: int, now_s: float, state: str, reason: str, source: str, allowed: bool
    ) -> None:
        """The fields of a robot's `status`."""
        trouble = ""
        if state != Mode.WALKING.value:
            trouble = f"is {state.replace('_', ' ')}" + (f" ({reason})" if reason else "")
        elif not allowed:
            trouble = "does not take cmd_vel: call its allow_cmd_vel"
        elif source in ("remote", "joy"):
            trouble = f"is steered by its {source}"
        self._reports[robot] = now_s, trouble

    def start(self, now_s: float) -> Answer:
        problem = self._problem(now_s)
        if not problem and not self.driving:
            self.state, self.reason, self._before = "driving", "", []
        return Answer(not problem, problem or self.state)

    def stop(self, reason: str) -> Answer:
        if self.state != "stopped":
            self.state, self.reason = "stopped", reason
        return Answer(True, self.state)

    def step(self, now_s: float) -> np.ndarray | None:
        """Each robot's command, vx + i·vy in its own frame; or None where nothing is to be sent."""
        problem = self._problem(now_s)
        if self.driving and problem:
            self.stop(problem)
        elif self.state == "waiting":
            self.reason = problem or "call team/start"
            if self._autostart:
                self.start(now_s)
        if self.driving:
            self._braking = _BRAKING_STEPS
            return self._drive([self._poses[robot] for robot in range(len(self._names))])
        self._braking -= 1
        return np.zeros(len(self._names), complex) if self._braking >= 0 else None

    def _drive(self, poses: list[_Pose]) -> np.ndarray:
        if not self._before:
            self._velocity[:] = 0.0
        for robot, (now, then) in enumerate(zip(poses, self._before)):
            if now.stamp_s > then.stamp_s:
                self._velocity[robot] = (now.position - then.position) / (now.stamp_s - then.stamp_s)
        self._before = poses
        position = np.array([pose.position for pose in poses])
        self.gap_m = float(abs(self.landmarks - position[:, None]).min(0).max())
        self.state = "arrived" if self.gap_m <= ARRIVED_M else "driving"
        observation = spread_observation(position[None], self._velocity[None], self.landmarks[None])[0]
        push, yaw_rad = push_of(self._policy.act(observation)), np.array([pose.yaw_rad for pose in poses])
        return body_velocity(push, yaw_rad, self._policy.spec.arena.speed_m_s)

    def _problem(self, now_s: float) -> str:
        for robot, name in enumerate(self._names):
            heard_s, trouble = self._reports.get(robot, (-math.inf, ""))
            if abs(now_s - heard_s) > _STATUS_TIMEOUT_S:
                return f"no status from {name}"
            if trouble:
                return f"{name} {trouble}"
            if robot not in self._poses:
                return f"no pose of {name}"
            age_s = now_s - self._poses[robot].stamp_s
            if age_s > self._timeout_s:
                return f"the pose of {name} is stale"
            if age_s < -self._timeout_s:
                return f"the pose of {name} is stamped in the future: synchronise the clocks"
        frames = {pose.frame.lstrip("/") for pose in self._poses.values()} | {
            self.landmarks_frame.lstrip("/")
        }
        if len(frames - {""}) > 1:
            return f"poses and landmarks must share a frame, but have {', '.join(sorted(frames - {''}))}"
        for (one, here), (other, there) in itertools.combinations(sorted(self._poses.items()), 2):
            if abs(here.position - there.position) < TOUCHING_M:
                return (
                    f"{self._names[one]} and {self._names[other]} are within {TOUCHING_M} m: move them apart"
                )
        return "" if len(self.landmarks) else "no landmarks: publish them on team/landmarks"

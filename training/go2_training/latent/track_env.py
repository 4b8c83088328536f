"""Each robot follows a clip of the library, from wherever the sampler starts it."""

from __future__ import annotations

import contextlib
import glob
import os
from dataclasses import replace
from typing import Any, Iterator, Sequence

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.errors import Go2Error
from go2_policy.motion.clip import Clip, Frames
from go2_policy.motion.files import load_clip, shipped_clips
from go2_policy.pipeline.reference import reference_rows
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD
from go2_policy.robot.rotations import body_to_world, quat_from_yaw, quat_multiply
from go2_training.backends.base import Robots
from go2_training.env.env import Go2Env, Observation
from go2_training.env.state import State
from go2_training.latent.config import MotionConfig, TrackEnvConfig
from go2_training.latent.procedural_clips import made_up_clips
from go2_training.latent.track_terms import TRACK_PRIVILEGED_TERMS, TRACK_REWARD_TERMS, TrackState
from go2_training.motion.library import MotionLibrary
from go2_training.motion.rotation import Rotation
from go2_training.motion.sampler import AdaptiveSampler


def _named(entry: str) -> list[str]:
    if entry == "shipped":
        return shipped_clips()
    if "*" not in entry:
        return [entry]
    if not (files := sorted(glob.glob(os.path.expanduser(entry)))):
        raise Go2Error(f"env.motions.clips: no file matches {entry}")
    return files


def practice_clips(names: Sequence[str], config: MotionConfig, dt: float) -> list[Clip]:
    """Those that are named come first."""
    clips = [load_clip(name) for name in names]
    clips += [
        replace(
            clip, name=f"{clip.name}×{speed:g}", dt=clip.dt / speed, weight=clip.weight / len(config.speeds)
        )
        for clip in clips
        for speed in config.speeds
    ]
    return clips + [replace(clip, weight=config.made_up_weight) for clip in made_up_clips(config.made_up, dt)]


class TrackEnv(Go2Env):
    """An episode is cut short, as by a time-out, where its clip ends. Props are left out."""

    config: TrackEnvConfig
    state: TrackState
    supplied = (*Go2Env.supplied, "reference")
    reward_terms, privileged_terms = TRACK_REWARD_TERMS, TRACK_PRIVILEGED_TERMS
    terminations = ()

    def _prepare(self) -> None:
        motions = self.config.motions
        self.rotation = Rotation([x for entry in motions.clips for x in _named(entry)], motions.most_loaded)
        for name in self.rotation.names if self.rotation.partial else ():
            MotionLibrary(
                [name], self.config.policy.dt, mirror=False
            )  # A bad file must not end the run later.
        self._load()
        self.clip, self._first_frame = torch.zeros(2, self.count, dtype=torch.long, device=self.device)
        self._future = torch.tensor(self.config.policy.observation.future, device=self.device)

    def _load(self) -> None:
        motions, dt = self.config.motions, self.config.policy.dt
        clips = practice_clips(self.rotation.loaded, motions, dt)
        self.library = MotionLibrary(clips, dt, self.device, motions.mirror)
        self.sampler = AdaptiveSampler(self.library, self.random.generator, motions.adaptive)

    def reload(self) -> None:
        """Hold another part of the library, and start every robot anew. Sync the sampler first."""
        self.rotation.advance(self.sampler.clip_rates()[: self.rotation.most])
        self._load()
        self.reset()

    @contextlib.contextmanager
    def playing_once(self, names: Sequence[str]) -> Iterator[None]:
        """Robot i starts clip i, and has the time to finish it. None of this counts as training."""
        kept = self.library, self.sampler, self.episode_steps, self._steps
        self.library = MotionLibrary(names, self.config.policy.dt, self.device, mirror=False)
        self.sampler, self.episode_steps = AdaptiveSampler(self.library), int(self.library.lengths.max())
        self.sampler.evaluate()
        self.reset()
        try:
            yield
        finally:
            self.library, self.sampler, self.episode_steps, self._steps = kept
            self.statistics.take()
            self.reset()

    @property
    def frame(self) -> Tensor:
        return self._first_frame + self.age

    def reset(self, seed: int | None = None, stagger: bool = False) -> Observation:
        """Episodes start all over their clips, so they end apart without `stagger`."""
        return super().reset(seed)

    def state_dict(self) -> dict[str, Any]:
        counts = {"sampler": self.sampler.state_dict(), "rotation": self.rotation.state_dict()}
        return {**super().state_dict(), **counts}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        super().load_state_dict(saved)
        if self.rotation.partial:
            self.rotation.load_state_dict(saved["rotation"])
            self._load()
        self.sampler.load_state_dict(saved["sampler"])

    def _restart(self, ids: Tensor, robots: Robots | None = None) -> None:
        self.clip[ids], self._first_frame[ids] = self.sampler.sample(len(ids))
        super()._restart(ids, robots)
        left = self.library.lengths[self.clip[ids]] - 1 - self._first_frame[ids]
        self._head_start[ids] = (self.episode_steps - left).clamp(min=0)

    def _starting_state(self, ids: Tensor) -> Robots:
        episode, random, count = self.config.episode, self.random, len(ids)
        frame = self.library.frames(self.clip[ids], self._first_frame[ids])
        quat = quat_multiply(quat_from_yaw(random.around_zero(episode.start_yaw_rad, count)), frame.quat_wxyz)
        q = frame.q * random.uniform(episode.pose_factor, count, 12)
        q = q.clamp(like(Q_MIN_RAD, q), like(Q_MAX_RAD, q))
        lin_vel, gyro = random.around_zero(episode.start_speed, 2, count, 3)
        lin_vel_world = body_to_world(quat, frame.lin_vel + lin_vel)
        return Robots(frame.position_m, quat, lin_vel_world, frame.ang_vel + gyro, q, frame.dq)

    def _state(self, robots: Robots, previous: State | None = None) -> State:
        future = self.library.future(self.clip, self.frame, self._future)
        now, state = Frames(*(field[:, 0] for field in future)), super()._state(robots, previous)
        # So that the walking task's terms and statistics measure against the clip.
        state.commands = torch.cat([now.lin_vel[:, :2], now.ang_vel[:, 2:], state.commands[:, 3:]], 1)
        return TrackState(**vars(state), frame=now, reference=reference_rows(future))

    def _fallen(self, state: State) -> Tensor:
        """It has lost its clip. Touching the floor is no fall, since a clip may lie on it."""
        assert isinstance(state, TrackState)
        limits = self.config.motions
        lost = (
            (state.joint_rms_rad > limits.lost_joints_rad)
            | (state.height_error_m.abs() > limits.lost_height_m)
            | (state.tilt_error.norm(dim=1) > limits.lost_tilt_rad)
        )
        lost |= super()._fallen(state)
        self.sampler.record(self.clip, self.frame, lost)
        return lost

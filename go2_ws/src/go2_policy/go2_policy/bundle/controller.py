"""A bundle at work: the pipeline and the network. The state machine and safety checks wrap this."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from go2_policy.arrays import clip, like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import BundleError, Go2Error
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.pipeline.reference import WIDTH, standing_reference
from go2_policy.pipeline.terms import ESTIMATED, MEASURED, Sensors
from go2_policy.pipeline.torque import limit_target
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, STAND_POSE_RAD
from go2_policy.robot.state import MotorCommand, RobotState

_ALWAYS = ("quat_wxyz", "gyro", "q", "dq")
_SIZES = {
    "quat_wxyz": 4, "gyro": 3, "q": 12, "dq": 12,
    "lin_vel": 3, "foot_contact": 4, "accel": 3, "tau_est": 12, "foot_force": 4,
}  # fmt: skip


class BatchController:
    """Runs a bundle for `count` robots. `observation`, `action` (unclipped) and `kp` are the last step's."""

    def __init__(self, bundle: Bundle, count: int) -> None:
        self.pipeline = Pipeline(bundle.spec, np.zeros(count, np.float32))
        self._network = bundle.network(count)
        self.observation = np.zeros((count, self.pipeline.observation_size), np.float32)
        self.action = np.zeros((count, 12), np.float32)
        self.kp = self.action + self.pipeline.kp
        self._kp_boost = bundle.spec.kp_boost
        self._follows_reference = bundle.spec.follows_reference

    @property
    def latent(self) -> np.ndarray | None:
        """The tokens that the last step decoded, if the network has any."""
        return self._network.latent

    def reset(self, rows: Any = slice(None)) -> None:
        self.pipeline.reset(rows)
        self._network.reset(rows)

    def memory(self) -> list[np.ndarray]:
        """The very arrays that carry anything from one step to the next."""
        return [*self.pipeline.memory(), *self._network.memory()]

    def step(self, sensors: Sensors, commands: np.ndarray) -> np.ndarray:
        """Joint targets (N, 12) for sensors and commands (N, 15). Without a reference, a tracker stands."""
        if self._follows_reference and sensors.reference is None:
            frames = len(self.pipeline.spec.observation.future)
            sensors = replace(sensors, reference=standing_reference(sensors.quat_wxyz, frames))
        self.observation = self.pipeline.observe(sensors, commands)
        self.action = self._network(self.observation)
        target = self.pipeline.act(self.action, sensors, commands)
        return target if self._kp_boost == 1 else self._boosted_target(sensors)

    def _boosted_target(self, sensors: Sensors) -> np.ndarray:
        """Most trainers clip no target, so their policies aim past a joint's stop to push harder."""
        pipeline, q = self.pipeline, sensors.q
        wish = pipeline.unclipped_target(sensors)
        allowed = clip(wish, like(Q_MIN_RAD, q), like(Q_MAX_RAD, q))
        lost = np.divide(wish - allowed, allowed - q, out=np.zeros_like(wish), where=allowed != q)
        self.kp = pipeline.kp * (1 + lost).clip(1.0, self._kp_boost)
        return limit_target(wish, q, sensors.dq, self.kp, pipeline.kd)


class Controller:
    """Runs a bundle for one robot. Call `step` every `dt` seconds.

    Where the policy reads a velocity or contacts that the state leaves out, leg odometry supplies them.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._needs = bundle.spec.needs()
        self._needs.pop("reference", None)
        for sensor, term in self._needs.items():
            if sensor not in (*ESTIMATED, *MEASURED, *bundle.spec.sources):
                raise BundleError(f"the robot cannot supply observation term {term}: train without it")
        self.bundle = bundle
        self._shapes: dict[str, tuple[int, ...]] = {name: (size,) for name, size in _SIZES.items()}
        self._shapes.update({name: source.shape for name, source in bundle.spec.sources.items()})
        self.dt = bundle.spec.dt
        self._batch = BatchController(bundle, 1)
        self._estimator = Estimator(1)

    @classmethod
    def load(cls, folder: str | Path) -> Controller:
        return cls(Bundle.load(folder))

    @property
    def observation(self) -> np.ndarray:
        """The network's input at the last step."""
        return self._batch.observation[0]

    @property
    def action(self) -> np.ndarray:
        """The network's output at the last step, unclipped and in the policy's joint order."""
        return self._batch.action[0]

    @property
    def latent(self) -> np.ndarray | None:
        """The tokens that a tracker or a latent policy decoded at the last step; None for any other."""
        return None if self._batch.latent is None else self._batch.latent[0]

    def warm_up(self) -> None:
        """Take one step on a standing robot, and forget it: the first inference is by far the slowest."""
        readings = {name: np.zeros(shape) for name, shape in self._shapes.items()}
        readings.update(quat_wxyz=np.eye(4)[0], q=STAND_POSE_RAD)
        sources = {name: readings.pop(name) for name in self.bundle.spec.sources}
        self.step(RobotState(**readings, sources=sources))  # type: ignore[arg-type]
        self.reset()

    def reset(self) -> None:
        """Forget the history, the gait clock, the network's memory and the odometry."""
        self._batch.reset()
        self._estimator.reset()

    def memory(self) -> np.ndarray:
        """A copy of the history, the gait clock and the network's memory, for `recall`."""
        return np.concatenate([array.ravel() for array in self._batch.memory()])

    def recall(self, memory: np.ndarray) -> None:
        """Go on from where this bundle was when `memory` was taken."""
        for array in self._batch.memory():
            array[...], memory = memory[: array.size].reshape(array.shape), memory[array.size :]

    def step(
        self, state: RobotState, command: Command | None = None, reference: np.ndarray | None = None
    ) -> MotorCommand:
        """The motors' set points. Bad input raises `Go2Error` and changes nothing.

        `reference`, from `reference_of`, is what a tracker is to follow. Without one it stands still.
        """
        frames = None if reference is None else self._frames(reference)
        commands = self.bundle.spec.commands.vector(command or Command()).astype(np.float32)
        target = self._batch.step(self._sensors(state, frames), commands[None])
        return MotorCommand.position(target[0], self._batch.kp[0], self._batch.pipeline.kd)

    def unpack_sensed(self, values: np.ndarray) -> dict[str, Any]:
        """The optional sensors and the sources that it reads, from a log's step, which joins them by name."""
        shapes = {name: self._shapes[name] for name in sorted(self._needs) if name not in ESTIMATED}
        ends = np.cumsum([0, *map(np.prod, shapes.values())])
        if ends[-1] != len(values):
            raise BundleError("the recorded policy read other sensors than this one: leave out --policy")
        return {name: values[a:b].reshape(shapes[name]) for name, a, b in zip(shapes, ends, ends[1:])}

    def _frames(self, reference: np.ndarray) -> np.ndarray:
        spec, frames = self.bundle.spec, np.asarray(reference, np.float32)
        if not spec.follows_reference:
            raise Go2Error("this policy cannot follow a clip: load a tracker, such as `tracker`")
        shape = (len(spec.observation.future), WIDTH)
        if frames.shape != shape or not np.isfinite(frames).all():
            raise Go2Error(f"the reference must be {shape} finite numbers: make it with `reference_of`")
        return frames[None]

    def _sensors(self, state: RobotState, reference: np.ndarray | None) -> Sensors:
        rows = {}
        for name in (*_ALWAYS, *self._needs):
            value = getattr(state, name) if name in _SIZES else state.sources.get(name)
            if value is None and name in ESTIMATED:
                continue
            row, shape = np.asarray(value, np.float32), self._shapes[name]
            if row.shape != shape or not np.isfinite(row).all():
                where = f"RobotState.{name}" if name in _SIZES else f"RobotState.sources[{name!r}]"
                found = None if value is None else row.tolist() if row.size <= 12 else f"shape {row.shape}"
                raise Go2Error(f"{where} must be {' × '.join(map(str, shape))} finite numbers, found {found}")
            rows[name] = row[None]
        if not rows["quat_wxyz"].any():
            raise Go2Error("RobotState.quat_wxyz is all zeros; a level robot has (1, 0, 0, 0)")
        missing = [name for name in self._needs if name not in rows]
        if missing:
            estimate = self._estimator.update(self.dt, rows["quat_wxyz"], rows["gyro"], rows["q"], rows["dq"])
            rows.update({name: getattr(estimate, name).astype(np.float32) for name in missing})
        sources = {name: rows.pop(name) for name in self.bundle.spec.sources}
        return Sensors(**rows, sources=sources, reference=reference)

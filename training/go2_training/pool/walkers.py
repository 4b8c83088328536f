"""A frozen walking bundle for many robots, any of which may step without the rest."""

from __future__ import annotations

import functools

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import BatchController
from go2_policy.control.limits import load_limits
from go2_policy.pipeline.commands import COLUMN, Command
from go2_policy.pipeline.terms import Sensors
from go2_policy.team.conventions import shortened


class Walkers:
    """Commands are vx + i·vy. They are limited and ramped as a robot's controller does with `cmd_vel`."""

    def __init__(self, bundle: Bundle, count: int) -> None:
        self._commands = bundle.spec.commands
        self._controller = functools.lru_cache(4)(functools.partial(BatchController, bundle))
        alone = self._controller(1)
        self.default_pose = alone.pipeline.default_pose
        self.kp = alone.pipeline.kp
        self.kd = alone.pipeline.kd
        self._blank = [array.copy() for array in alone.memory()]
        self._memory = [np.repeat(array, count, 0) for array in self._blank]
        self._velocity = np.zeros(count, complex)
        self._at_rest = self._commands.vector(Command(0.0, 0.0, 0.0)).astype(np.float32)
        self._ramp_m_s = load_limits(None).acceleration_m_s2 * bundle.spec.dt

    def reset(self, robots: np.ndarray) -> None:
        self._velocity[robots] = 0.0
        for array, blank in zip(self._memory, self._blank):
            array[robots] = blank

    def step(self, robots: np.ndarray, sensors: Sensors, wish: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These robots' joint targets, and their kp."""
        controller = self._controller(len(robots))
        for theirs, ours in zip(controller.memory(), self._memory):
            theirs[:] = ours[robots]
        target = controller.step(sensors, self._command_vectors(robots, wish))
        for theirs, ours in zip(controller.memory(), self._memory):
            ours[robots] = theirs
        return target, controller.kp

    def _command_vectors(self, robots: np.ndarray, wish: np.ndarray) -> np.ndarray:
        wish = self._trained("vx", wish.real) + 1j * self._trained("vy", wish.imag)
        self._velocity[robots] += shortened(wish - self._velocity[robots], self._ramp_m_s)
        velocity, vectors = self._velocity[robots], np.tile(self._at_rest, (len(robots), 1))
        vectors[:, COLUMN["vx"]], vectors[:, COLUMN["vy"]] = velocity.real, velocity.imag
        for name, points in self._commands.defaults_by_speed.items():
            vectors[:, COLUMN[name]] = np.interp(abs(velocity), *np.transpose(points))
        return vectors

    def _trained(self, name: str, values: np.ndarray) -> np.ndarray:
        low, high = self._commands.ranges.get(name, (0.0, 0.0))
        return values.clip(min(low, 0.0), max(high, 0.0))

"""A simulated robot on DDS, which a Go2 program cannot tell from a real one."""

from __future__ import annotations

import contextlib
import math
import time

from go2_policy.link.host import cyclonedds_version
from go2_sim_bridge.robot import STEP_S, SimulatedRobot
from go2_sim_bridge.window import Window

_LISTEN_ON_LOOPBACK_S, _LISTEN_ON_NETWORK_S = 0.5, 2.0
_MAX_CATCH_UP_S = 0.05  # Time lost beyond this stays lost, or a controller would meet a burst of states.
_TRUTH_EVERY = 5


class Bridge:
    """Raises Go2Error, when made or while running, if anything else writes `rt/lowstate`.

    It never runs faster than real time. With `lockstep` it also waits for its controllers at every step.
    Any thread may read `truth`, and call `stop` or `robot.inject`.
    """

    def __init__(
        self,
        robot: SimulatedRobot,
        interface: str = "lo",
        domain: int = 1,
        lockstep: bool = False,
        viewer: bool = False,
    ) -> None:
        cyclonedds_version()  # Before the imports, so that a missing or wrong library gets its own message.
        from go2_policy.link.lockstep import Leader
        from go2_policy.link.participant import Participant
        from go2_sim_bridge.dds.endpoint import Endpoint

        self.robot, self.truth = robot, robot.truth()
        self.where = f"DDS domain {domain} on {interface}"
        self._stopped = False
        with contextlib.ExitStack() as cleanup:
            participant = Participant(interface, domain)
            cleanup.callback(participant.close)
            listen_s = _LISTEN_ON_LOOPBACK_S if participant.interface.loopback else _LISTEN_ON_NETWORK_S
            self._endpoint = endpoint = Endpoint(participant, robot, self.where, listen_s)
            self._leader = Leader(participant, endpoint.inputs, endpoint.receive) if lockstep else None
            self._window = Window(robot.body) if viewer else None
            if self._window:
                cleanup.callback(self._window.close)
            self._cleanup = cleanup.pop_all()

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopped = True

    def run(self, seconds: float = math.inf) -> None:
        """Simulate until `stop`, or for `seconds` of simulated time, and then leave the network."""
        with self._cleanup:
            due_s = time.monotonic()
            while not self._stopped and self.robot.time_s < seconds:
                self._step()
                now_s = time.monotonic()
                due_s = max(due_s + STEP_S, now_s - _MAX_CATCH_UP_S)
                if due_s > now_s:
                    time.sleep(due_s - now_s)
            self.truth = self.robot.truth()

    def _step(self) -> None:
        robot = self.robot
        self._endpoint.receive()
        traffic = robot.step()
        self._endpoint.publish(traffic)
        if robot.steps % _TRUTH_EVERY == 0:
            self.truth = robot.truth()
        if self._window:
            self._window.update()
        if self._leader:
            self._leader.lead(robot.steps, robot.time_s, len(traffic.states), lambda: self._stopped)

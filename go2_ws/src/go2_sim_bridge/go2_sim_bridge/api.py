"""`SimulatedGo2`: a `Go2` whose robot is simulated in this process."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Sequence

from go2_policy.api.robot import Go2
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.recording.recorder import Recorder
from go2_policy.status.snapshot import Snapshot
from go2_sim_bridge.physics.body import STEP_S, Truth
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session


class _InProcess:
    def __init__(self, session: Session, record: str | Path | None) -> None:
        runner = self._runner = session.runner
        self.request, self.set_velocity = runner.request, runner.set_velocity
        self.set_gait, self.select_policy = runner.set_gait, runner.select_policy
        self._session, self._recording = session, contextlib.ExitStack()
        if record:
            self._recording.enter_context(Recorder(runner.core, record))

    @property
    def snapshot(self) -> Snapshot:
        return self._runner.snapshot

    def wait(self, seconds: float) -> None:
        if self._runner.finished:
            raise Go2Error("the controller has ended")
        self._session.advance(seconds)

    def close(self) -> None:
        with self._recording:
            self._runner.interrupt()
            while not self._runner.finished:
                self._session.advance(STEP_S)
            self._runner.close()


class SimulatedGo2(Go2):
    """Time passes only during a call, and as fast as the machine can simulate it.

    The arguments are as in `go2 sim`. A `scene`, `seed` or `engine` overrides the scenario's.
    """

    def __init__(
        self,
        policy: str | Path = "default",
        scene: str | Path | None = None,
        dynamics: str | Path | None = None,
        *,
        scenario: str | Path | None = None,
        seed: int | None = None,
        engine: str | None = None,
        policies: Sequence[str | Path] = (),
        limits_file: str | Path | None = None,
        record: str | Path | None = None,
    ) -> None:
        others = (policies,) if isinstance(policies, (str, Path)) else tuple(policies)
        limits = load_limits(limits_file)
        options = Options(on_robot=False, policies=others, dynamics=dynamics)
        bundle = options.load_bundle(policy, limits)
        hardware = bundle.hardware(dynamics)
        settings = Scenario.of(scenario, scene=scene and str(scene), seed=seed, engine=engine)
        self._robot = SimulatedRobot(settings, hardware.dynamics, hardware.actuator_net)
        self._backing = _InProcess(Session(self._robot, bundle, limits, options), record)
        self._backing.wait(STEP_S)

    def truth(self) -> Truth:
        """What only a simulator knows, such as the true `position_m`."""
        return self._robot.truth()

"""The shipped policies, as the built-in controller's walk and recovery. They are not Unitree's gaits."""

from __future__ import annotations

from go2_policy.bundle.controller import Controller
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.operator.command_mux import CommandMux
from go2_policy.resources import shipped
from go2_policy.robot.state import MotorCommand, RobotState
from go2_sim_bridge.physics.body import STEP_S, Truth


class Gaits:
    """Slow to make. `mux` steers the walk."""

    def __init__(self) -> None:
        self._policies = {name: Controller.load(shipped("models", name)) for name in ("default", "get_up")}
        self.mux = CommandMux(
            self._policies["default"].bundle.spec.commands, load_limits(), Options(on_robot=False)
        )

    def start(self, name: str, now_s: float) -> None:
        self._policy, self._due_s = self._policies[name], now_s
        self._policy.reset()
        self.mux.reset()

    def due(self, now_s: float) -> bool:
        return now_s >= self._due_s - STEP_S / 2

    def step(self, truth: Truth, halt: bool) -> MotorCommand:
        self._due_s += self._policy.dt
        state = RobotState(truth.quat_wxyz, truth.ang_vel, truth.q, truth.dq)
        return self._policy.step(state, self.mux.step(truth.time_s, self._policy.dt, halt))

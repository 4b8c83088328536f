"""Who turns the policy's joint targets into torques: each motor, or this computer."""

from __future__ import annotations

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.torque import ideal_motor, pd_torque
from go2_policy.robot.state import LowState, MotorCommand

STATE_PERIOD_S = 0.002


class TorqueLaw:
    """Call `apply` for each new state."""

    def __init__(self, options: Options, limits: Limits) -> None:
        self._on_host = options.torque_mode != "motor_pd"
        self._motor_kd = limits.host_motor_kd
        self._net = None
        if options.torque_net:
            spec = ActuatorNetSpec.read(options.torque_net)
            self._net = ActuatorNet(spec, np.zeros((1, 12)), max(1, round(spec.dt / STATE_PERIOD_S)))

    def reset(self) -> None:
        if self._net:
            self._net.reset()

    def warnings(self, policy: PolicySpec) -> tuple[str, ...]:
        net = self._net.spec if self._net else None
        if net is None or (np.allclose(policy.kp, net.kp) and np.allclose(policy.kd, net.kd)):
            return ()
        return (f"the actuator net was fitted with kp {net.kp:g} and kd {net.kd:g}, not the policy's gains",)

    def apply(self, target: MotorCommand, state: LowState) -> MotorCommand:
        if not self._on_host:
            return target
        if self._net:
            torque = self._net.torque(target.q[None], state.q[None], state.dq[None])[0]
        else:
            torque = pd_torque(target.q, state.q, state.dq, target.kp, target.kd)
        # The motor keeps some damping, which acts with no network delay and outlives this process.
        # It is added back here, so that in this state the total is the law's.
        command = MotorCommand.position(target.q, 0.0, self._motor_kd)
        command.tau = ideal_motor(torque) + self._motor_kd * state.dq
        return command

"""The model of the twelve motors, for training and for every simulation."""

from __future__ import annotations

from go2_policy.arrays import Array, namespace
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.pipeline.torque import ideal_motor, pd_torque, real_motor

NET_GAIN_FACTOR = 2.0
"""An actuator net stands for a motor whose kp and kd are within this factor of its own."""


class MotorModel:
    """A motor's law is PD or an actuator net. Its limit cuts that torque, and a weak motor then gives less.

    Call `torque` every `step_s`. `template` is any (..., 12) array of the kind to be used.

    Attributes:
        ideal: Peak torque at any speed, in place of the torque-speed curve; for all rows, or (N, 1) flags.
        asked_nm: What the law asked for at the last step.
        reported_nm: That, within the limit. It is what a drive believes that it gives.
    """

    def __init__(
        self, template: Array, step_s: float, net: ActuatorNetSpec | None = None, ideal: bool | Array = False
    ) -> None:
        self.ideal = ideal
        self.asked_nm = self.reported_nm = namespace(template).zeros_like(template)
        self._net = None if net is None else ActuatorNet(net, template, net.calls_per_step(step_s))

    def reset(self, rows: Array = slice(None)) -> None:
        if self._net:
            self._net.reset(rows)

    def torque(
        self,
        q_target: Array,
        q: Array,
        dq: Array,
        kp: Array,
        kd: Array,
        strength: Array = None,
        tau: Array = None,
        rows: Array = None,
    ) -> Array:
        """The torque on each joint. `tau` is fed forward. With `rows`, the arrays hold only those robots."""
        asked = pd_torque(q_target, q, dq, kp, kd)
        if tau is not None:
            asked = asked + tau
        if self._net:
            asked = self._learned(self._net, asked, q, dq, kp, kd, rows)
        if isinstance(self.ideal, bool):
            limited = ideal_motor(asked) if self.ideal else real_motor(asked, dq)
        else:
            limited = namespace(q).where(self.ideal, ideal_motor(asked), real_motor(asked, dq))
        self.asked_nm, self.reported_nm = asked, limited
        return limited if strength is None else limited * strength

    @staticmethod
    def _learned(
        net: ActuatorNet, pd_nm: Array, q: Array, dq: Array, kp: Array, kd: Array, rows: Array
    ) -> Array:
        """The net gets the target that asks for the same torque at its own gains, so that it still serves
        when the gate or randomisation scales them. Of standing up or damping, it knows nothing."""
        own_kp, own_kd, factor = net.spec.kp, net.spec.kd, NET_GAIN_FACTOR
        learned = net.torque(q + (pd_nm + own_kd * dq) / own_kp, q, dq, rows)
        near = (kp >= own_kp / factor) & (kp <= own_kp * factor)
        near = near & (kd >= own_kd / factor) & (kd <= own_kd * factor)
        return namespace(q).where(near, learned, pd_nm)

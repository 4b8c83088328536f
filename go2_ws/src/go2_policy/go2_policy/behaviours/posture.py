"""Standing up, standing and lying down, with no policy."""

from __future__ import annotations

import numpy as np

from go2_policy.behaviours.base import Behaviour, Context
from go2_policy.behaviours.ramp import Ramp
from go2_policy.behaviours.stance import Stance, toppling
from go2_policy.robot.description import LEFT_SIGNS
from go2_policy.robot.joints import LYING_POSE_RAD, Q_MAX_RAD, Q_MIN_RAD, TORQUE_LIMIT_NM
from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.safety import lying
from go2_policy.safety.monitor import Need
from go2_policy.status.modes import Mode

# Feet under the hips before they take any weight.
_CROUCH_RAD = np.array([[hip, 1.36, -2.65] for hip in (0.0, 0.0, -0.2, 0.2)]).ravel()
_CROUCH_SHARE = 0.4
_GATHERED_RAD = 0.4
_TRAILING_RAD, _SPREAD_RAD = 1.7, (-0.7, 0.7, -0.7, 0.7)
_TIPPING_RAD, _SLOPING_RAD = 0.1, 0.15
_SETTLE_S = _STAGE_S = 0.6
# Lying on a slope, the lower legs reach forward as props and the upper ones spread out of the way.
# These poses leaned the trunk least in a search on simulated stairs.
_LOWER_LEG_RAD, _UPPER_LEG_RAD = (0.25, 0.32, -1.76), (0.9, 0.9, -2.7)
_FRONT_LEG_RAD, _HIND_LEG_RAD = (0.76, 1.3, -2.5), (0.15, 0.95, -2.6)


def _freeing(q: np.ndarray, side: int) -> list[np.ndarray]:
    """Poses that swing the legs of the lower `side` up behind the hips, where turning them levers nothing."""
    lower = np.array([side > 0, side < 0] * 2)[:, None]
    poses = [
        np.where(lower, (side * hip, thigh, -2.7), (side * upper_hip, 1.8, -2.7))
        for hip, thigh, upper_hip in ((0.0, 3.2, 0.9), (0.0, 3.2, 0.9), (-0.4, 2.2, 0.4))
    ]
    poses[0][:, :1] = np.where(lower, q[::3, None], poses[0][:, :1])
    return [pose.ravel() for pose in poses]


def _spreading(q: np.ndarray) -> list[np.ndarray]:
    """Poses that bring trailing legs forward out to the sides, as a foot dragged straight ahead wedges."""
    if q[1::3].max() < _TRAILING_RAD:
        return []
    thighs = (q[1::3], _CROUCH_RAD[1::3])
    return [np.column_stack([_SPREAD_RAD, thigh, np.full(4, -2.7)]).ravel() for thigh in thighs]


def _lying_pose(ahead: float, left: float) -> np.ndarray:
    """For ground that rises by this much. Folded as on a floor, the lower legs would let the trunk roll."""
    floor, mirror = LYING_POSE_RAD.reshape(4, 3), np.array([(side, 1, 1) for side in LEFT_SIGNS])
    across = mirror * np.where(mirror[:, :1] * left < 0, _LOWER_LEG_RAD, _UPPER_LEG_RAD)
    uphill = mirror * np.repeat([_FRONT_LEG_RAD, _HIND_LEG_RAD], 2, axis=0)
    across_share = min(abs(left) / 0.3, 1.0)
    uphill_share = min(max(ahead, 0.0) / 0.4, 1.0) * (1 - 0.6 * across_share)
    pose = floor + across_share * (across - floor) + uphill_share * (uphill - floor)
    return pose.ravel().clip(Q_MIN_RAD, Q_MAX_RAD)


class _Posture(Behaviour):
    ramp: Ramp

    @property
    def arrived(self) -> bool:
        stance = self.context.stance
        return stance.settled if stance else self.context.now_s >= self.ramp.end_s

    def step(self, state: LowState) -> MotorCommand:
        stance, now_s = self.context.stance, self.context.now_s
        return stance.command(now_s, state) if stance else self.ramp.command(now_s)

    def _move(self, start: np.ndarray, *stages: tuple[np.ndarray, float]) -> None:
        self.ramp = Ramp(self.context.now_s, start, stages, self.context.limits)

    def _take_a_stance(self) -> None:
        context = self.context
        context.stance = Stance(context.now_s, self.ramp.command(context.now_s).q, context.limits)

    def _holding_pose(self, state: LowState) -> np.ndarray:
        """The measured pose, offset so that the stand gains carry the load that the legs carry now."""
        return state.q + self.context.torque_nm / self.context.limits.stand_kp


class StandUp(_Posture):
    """Gathers the legs, and rises only if they arrive. If the trunk begins to tip, it lets go."""

    mode, needs = Mode.STANDING_UP, frozenset({Need.SOUND, Need.LIES_WELL, Need.GUARD})

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.torque_limit_nm = TORQUE_LIMIT_NM * context.limits.stand_up_torque_share

    def enter(self, state: LowState, previous: Behaviour) -> None:
        side = lying.trapped_side(state)
        poses = _freeing(state.q, side) if side else _spreading(state.q)
        self._move(
            state.q,
            *((pose, _STAGE_S) for pose in poses),
            (_CROUCH_RAD, _CROUCH_SHARE * self.context.limits.stand_up_s),
        )
        self._rising = False
        self._most_tilt_rad = max(lying.tilt_rad(state), lying.SAFE_TILT_RAD) + _TIPPING_RAD

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        if lying.tilt_rad(state) > self._most_tilt_rad:
            return self._give_up("it began to tip")
        if goal is Mode.PASSIVE:
            # Moving the hips of a robot that lies on its legs is what tips it.
            return Mode.PASSIVE if lying.trapped_side(state) and not self._rising else Mode.LYING_DOWN
        context = self.context
        if self._rising and not context.stance and lying.tilt_rad(state) > _SLOPING_RAD:
            self._take_a_stance()
        if not self.arrived:
            return None
        if self._rising:
            return Mode.STANDING
        if abs(state.q - _CROUCH_RAD).max() > _GATHERED_RAD or not lying.may_rise(state):
            return self._give_up("its legs did not come under it")
        rise_s = (1 - _CROUCH_SHARE) * self.context.limits.stand_up_s
        self._move(_CROUCH_RAD, (self.context.policies.selected.pose_rad, rise_s))
        self._rising = True
        context.footing.forget()
        return None

    def _give_up(self, why: str) -> Mode:
        self.context.stance = None
        self.context.machine.give_up(f"the robot did not stand up, as {why}: {lying.CURE}")
        return Mode.PASSIVE


class Stand(_Posture):
    """The policy's default pose on level ground, and a stance elsewhere.

    A push that would topple a stance is left to the policy that walked there, which then halts again.
    """

    mode, needs = Mode.STANDING, frozenset({Need.GUARD})

    def enter(self, state: LowState, previous: Behaviour) -> None:
        self._walked = previous.mode is Mode.WALKING
        if isinstance(previous, StandUp):
            self.ramp = previous.ramp
        else:
            self._settle(state)

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        context = self.context
        if context.footing.uneven and not context.stance:
            self._take_a_stance()
        elif context.stance and goal is Mode.PERFORMING and not context.footing.uneven:
            context.stance = None
            self._settle(state)
        if goal is Mode.PASSIVE:
            return Mode.LYING_DOWN if self.arrived or not context.stance else None
        if context.stance and self._walked and toppling(state, context.odometry):
            return None if context.policies.selected.sense() else Mode.WALKING
        if not context.stance and self.ramp.end_pose is not context.policies.selected.pose_rad:
            self._settle(state)
        return goal if self.arrived and goal is not Mode.STANDING else None

    def _settle(self, state: LowState) -> None:
        self._move(self._holding_pose(state), (self.context.policies.selected.pose_rad, _SETTLE_S))


class LieDown(_Posture):
    mode = Mode.LYING_DOWN

    def enter(self, state: LowState, previous: Behaviour) -> None:
        context = self.context
        context.stance, pose_rad = None, _lying_pose(*context.footing.slope_from(state.quat_wxyz))
        self._move(self._holding_pose(state), (pose_rad, context.limits.lie_down_s))

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        return Mode.PASSIVE if self.arrived else None

"""What an operator may ask of the controller, and when."""

from __future__ import annotations

from typing import Callable, Union

from go2_policy.behaviours.base import Context
from go2_policy.behaviours.get_up import GetUp
from go2_policy.behaviours.posture import StandUp
from go2_policy.behaviours.walk import Walk
from go2_policy.control.options import Options
from go2_policy.errors import suggest
from go2_policy.operator.gamepad import Pad
from go2_policy.safety import lying
from go2_policy.safety.monitor import Monitor, Need
from go2_policy.status.modes import REQUESTS, Answer, Mode, Owner
from go2_policy.supervision.ownership import Ownership
from go2_policy.supervision.resting import Resting

Plan = Union[str, Callable[[], str]]
"""Why a request is refused, or else what carries it out and says what it did. Planning changes nothing."""

NOT_STANDING = "the robot is not standing: ask it to stand first"
NOT_ALLOWED = "ROS may not move the robot: call allow_cmd_vel first"
_NOT_OURS = "the robot has not been taken over"
_STANDS_UP_BLIND = (
    "the built-in controller may stand the robot up, and this ground is not level: "
    "stand it up and lie it down on level ground first"
)
_HEARD_WHEN_STOPPED = ("estop", "reset_estop", "deny_cmd_vel", "heed_obstacles")
_TOWARDS_WALKING = {
    (Mode.STOPPED, Mode.PASSIVE): "reset_estop",
    (Mode.WAITING, Mode.PASSIVE): "stand",
    (Mode.PASSIVE, Mode.PASSIVE): "stand",
    (Mode.STANDING, Mode.STANDING): "walk",
}


class Requests:
    """Each of `modes.REQUESTS` is the method of that name, which gives its `Plan`."""

    def __init__(
        self,
        context: Context,
        monitor: Monitor,
        ownership: Ownership,
        resting: Resting,
        options: Options,
        pads: tuple[Pad, ...],
        stop: Callable[[str], None],
    ) -> None:
        self._context, self._machine, self._mux = context, context.machine, context.mux
        self._monitor, self._health, self._ownership = monitor, monitor.health, ownership
        self._resting, self._options, self._pads, self._stop = resting, options, pads, stop

    def plan(self, name: str) -> Plan:
        if name not in REQUESTS:
            return f"unknown request {name!r}; {suggest(name, REQUESTS)}"
        if self._options.shadow:
            return "a shadow never writes to the robot"
        return (name not in _HEARD_WHEN_STOPPED and self.latched()) or getattr(self, name)()

    def handle(self, name: str) -> Answer:
        return carry_out(self.plan(name))

    def next_step(self) -> tuple[str, str]:
        """The request that leads towards walking, if it would be accepted; or else why it would not."""
        name = _TOWARDS_WALKING.get((self._machine.mode, self._machine.goal))
        if name is None or self._options.shadow:
            return "", ""
        plan, state, failed = self.plan(name), self._health.state, self._machine.failed
        refusal = plan if isinstance(plan, str) else ""
        tipped = refusal and state is not None and lying.would_tip(state)
        down = name == "stand" and (tipped or failed is Mode.STANDING_UP) and failed is not Mode.GETTING_UP
        if down and not isinstance(self.plan("get_up"), str):
            return "get_up", refusal and f"{refusal}, or stand clear and ask it to get up"
        could = down and refusal and self._machine.mode is Mode.PASSIVE and self._context.policies.get_up
        if could and state is not None and lying.tumbling(state.gyro, state.dq):
            return "", lying.MOVING
        return "" if refusal else name, refusal

    def latched(self) -> str:
        stopped = self._machine.mode is Mode.STOPPED
        return f"the robot is stopped ({self._machine.reason}): reset it first" if stopped else ""

    def take_over(self, goal: Mode = Mode.PASSIVE) -> Plan:
        if self._machine.mode is not Mode.WAITING:
            return lambda: "taking over"
        if self._ownership.owner is Owner.RETURNING:
            return "the robot is being handed back"

        def act() -> str:
            self._ownership.take_over()
            self._machine.aim(goal)
            self._machine.enter(self._context.now_s, Mode.TAKING_OVER)
            return "taking over"

        health = self._health
        if problem := health.broken(self._context.now_s) or health.fallen():
            return problem
        assert health.state is not None
        steep = lying.stands_on_a_slope(health.state)
        return "it would lie down on steep ground: walk it off with the remote first" if steep else act

    def stand(self) -> Plan:
        mode = self._machine.mode
        if mode is Mode.WAITING:
            return self._health.must_rest or self.take_over(Mode.STANDING)
        if mode is Mode.TAKING_OVER:
            problem = self._health.must_rest
        elif self._resting.warning:
            problem = ""  # It has yet to be walked off, and may pause on the way.
        elif self._machine.driving:
            problem = self._monitor.unmet(StandUp.needs - {Need.LIES_WELL})
        else:
            problem = self._monitor.unmet(StandUp.needs) or self._lies_across_a_slope()
        return problem or self.unconfirmed() or self._head_for(Mode.STANDING, "standing")

    def _lies_across_a_slope(self) -> str:
        """One that has since been carried off it is known by how it was laid down."""
        state = self._health.state
        if state is None or not self._context.footing.leans(state.quat_wxyz):
            return ""
        if lying.folded_and_still(state) and lying.lies_flat(state):
            return ""
        return f"the robot lies across a steep slope, and standing up could tip it over: {lying.CURE}"

    def get_up(self) -> Plan:
        mode, state, policies = self._machine.mode, self._health.state, self._context.policies
        if policies.get_up is None:
            return f"no policy gets up ({policies.no_get_up}): {lying.CURE}"
        if mode is Mode.GETTING_UP and self._machine.goal is not Mode.PASSIVE:
            return lambda: "getting up"
        if mode is not Mode.PASSIVE or state is None:
            return f"the robot is {mode.value}, and has not fallen" if self._machine.driving else _NOT_OURS
        if problem := self._monitor.unmet(GetUp.needs) or self.unconfirmed():
            return problem
        if lying.tumbling(state.gyro, state.dq):
            return lying.MOVING
        if self._context.footing.uneven and not (lying.lies_flat(state) and self._health.fallen()):
            return f"it came down on uneven ground, and could roll down it: {lying.CURE}"
        return policies.get_up.unready() or self._head_for(Mode.GETTING_UP, "getting up")

    def unconfirmed(self) -> str:
        doubt = self._ownership.in_doubt and not self._machine.driving
        return "the robot has yet to say that its built-in controller is off" if doubt else ""

    def walk(self) -> Plan:
        if self._machine.goal is Mode.PASSIVE:
            return NOT_STANDING
        blind = self._machine.mode is Mode.STANDING and self._context.policies.selected.unready()
        return self._monitor.unmet(Walk.needs) or blind or self._head_for(Mode.WALKING, "walking")

    def lie_down(self) -> Plan:
        if self._machine.mode is Mode.WAITING:
            return _NOT_OURS
        if self._machine.goal is Mode.PASSIVE:
            return lambda: "lying down"  # The reason why it already is stays.
        halted = self._context.stance is not None  # Otherwise it has yet to be seen where.
        return (halted and self._resting.refusal()) or self._head_for(Mode.PASSIVE, "lying down")

    def estop(self, reason: str = "emergency stop requested") -> Plan:
        def act() -> str:
            ours = self._ownership.ours and not self._ownership.in_doubt
            self._stop(reason)
            if ours:
                return "stopped"
            self._ownership.damp_built_in()
            return "stopped; asking the built-in controller to damp, and `status` will say if it does not"

        return act

    def reset_estop(self) -> Plan:
        now_s, ours = self._context.now_s, self._ownership.ours
        if self._machine.mode is not Mode.STOPPED:
            return lambda: "reset"
        if any(pad.holds_stop(now_s) for pad in self._pads):
            return "L2+B is still held"

        def act() -> str:
            self._machine.aim(Mode.PASSIVE)
            self._machine.enter(now_s, Mode.PASSIVE if ours else Mode.WAITING)
            return "reset"

        return (ours and (self._health.broken(now_s) or self._monitor.second_writer())) or act

    def hand_back(self) -> Plan:
        mode = self._machine.mode
        if self._ownership.owner is Owner.RETURNING:
            return "the robot is being handed back"
        if mode is not Mode.PASSIVE:
            return (
                _NOT_OURS if mode is Mode.WAITING else f"the robot is {mode.value}: ask it to lie down first"
            )

        def act() -> str:
            self._ownership.hand_back()
            self._machine.aim(Mode.PASSIVE)
            self._machine.enter(self._context.now_s, Mode.WAITING)
            return "handing back; the robot may stand up"

        state = self._health.state
        if self._context.footing.uneven and not self._health.fallen():
            return _STANDS_UP_BLIND
        if state is None or not self._health.lies_still(self._context.now_s):
            cure = "wait, or stand it up and lie it down"
            return self._health.fallen() or f"the robot does not lie folded and still: {cure}"
        return act if lying.lies_flat(state) else _STANDS_UP_BLIND

    def allow_cmd_vel(self) -> Plan:
        if self._options.on_robot and self._machine.goal is Mode.PASSIVE:
            return NOT_STANDING
        return self._allow(True, "cmd_vel steers")

    def deny_cmd_vel(self) -> Plan:
        return self._allow(False, "cmd_vel is ignored")

    def ignore_obstacles(self) -> Plan:
        if not self._context.policies.map.started:
            return "the lidar is off, so nothing halts the robot at a drop or a wall"
        if self._machine.goal is Mode.PASSIVE:
            return NOT_STANDING
        return self._ignore(True, "it will walk off edges and into walls, until it lies down or stops")

    def heed_obstacles(self) -> Plan:
        if not self._context.policies.map.started:
            return "the lidar is off: launch with lidar:=true"
        return self._ignore(False, "it halts before drops and walls")

    def _ignore(self, ignored: bool, done: str) -> Plan:
        def act() -> str:
            self._mux.ignores_obstacles = ignored
            return done

        return act

    def _allow(self, allowed: bool, done: str) -> Plan:
        def act() -> str:
            self._mux.allow_ros(allowed)
            return done

        return act

    def _head_for(self, goal: Mode, done: str) -> Plan:
        def act() -> str:
            self._context.player.cancel_loading()
            self._machine.aim(goal)
            return done

        return act


def carry_out(plan: Plan) -> Answer:
    return Answer(False, plan) if isinstance(plan, str) else Answer(True, plan())

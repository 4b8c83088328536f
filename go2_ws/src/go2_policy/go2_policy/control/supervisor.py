"""The controller, one tick at a time. It owns no thread, socket or clock: the link supplies the time."""

from __future__ import annotations

import math

from go2_policy.behaviours.base import Behaviour, Context
from go2_policy.behaviours.motion_player import MotionPlayer, Performance
from go2_policy.behaviours.passive import Passive, Stopped, TakingOver, Waiting
from go2_policy.behaviours.policy_runner import PolicyRunner
from go2_policy.behaviours.posture import LieDown, Stand, StandUp
from go2_policy.behaviours.torque_modes import STATE_PERIOD_S, TorqueLaw
from go2_policy.behaviours.track import Track
from go2_policy.behaviours.walk import Walk
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.events import Events
from go2_policy.control.handover import Handover, HandoverError, Steps
from go2_policy.control.limits import Limits
from go2_policy.control.machine import Machine
from go2_policy.control.options import Options
from go2_policy.control.status import Answer, Fault, Mode, Snapshot
from go2_policy.control.timing import Timing
from go2_policy.link.base import Link, LowState
from go2_policy.link.remote import Remote
from go2_policy.motion.clip import Clip
from go2_policy.operator import requests
from go2_policy.operator.command_mux import CommandMux
from go2_policy.operator.gamepad import Pad, remote_in
from go2_policy.robot.state import MotorCommand
from go2_policy.safety import heartbeat
from go2_policy.safety.gate import Gate
from go2_policy.safety.monitor import Monitor

BEHAVIOURS = (Waiting, TakingOver, Passive, StandUp, Stand, Walk, Track, LieDown, Stopped)
_NOTICE_S = 3.0


class Supervisor:
    """Call `tick` for each state, and every few milliseconds without one. Not thread-safe: see `Runner`."""

    def __init__(self, link: Link, bundle: Bundle, limits: Limits, options: Options) -> None:
        self.link, self.limits, self.options = link, limits, options
        self.events, self.timing = Events(), Timing()
        self.machine = Machine(lambda now_s, change: self.events.emit("transition", now_s, change))
        self.performer = MotionPlayer(limits, options)
        self.steering = CommandMux(bundle.spec.commands, limits, options)
        self.remote, self.joy = Pad("remote", self.steering, limits), Pad("joy", self.steering, limits)
        self.monitor = Monitor(link, limits, options, self.remote)
        self.health, self.guard = self.monitor.health, self.monitor.guard
        self.handover = Handover(link, limits, self.health, self.monitor.quiet_for_s)
        self.errand: Steps[None] | None = None  # The take-over or hand-back under way.
        self._gate, law = Gate(link, limits), TorqueLaw(options, limits)
        self._context = Context(
            limits, self.machine, self.events, self.timing, self.steering, law,
            PolicyRunner(bundle, limits), self.performer, link.now(),
        )  # fmt: skip
        self._behaviours = {kind.mode: kind(self._context) for kind in BEHAVIOURS}
        self._law_warnings = law.warnings(bundle.spec)
        self._sent_s = self._notice_s = -math.inf
        self._activity = self._notice = ""
        self._autostart = options.autostart and not options.shadow

    @property
    def now_s(self) -> float:
        return self._context.now_s

    @property
    def walker(self) -> PolicyRunner:
        return self._context.policy

    @property
    def _behaviour(self) -> Behaviour:
        return self._behaviours[Mode.WALKING if self.options.shadow else self.machine.mode]

    def request(self, name: str) -> Answer:
        """Ask for one of `status.REQUESTS`. An accepted request may take many ticks."""
        return requests.handle(self, name)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        self.steering.set_velocity(self.now_s, (vx, vy, yaw_rate))

    def set_joy(self, joy: Remote) -> None:
        chord = self.joy.update(self.now_s, joy)
        if chord == "estop" or (chord and self.steering.ros_allowed):
            self._press(chord, "the joystick")

    def swap(self, walker: PolicyRunner) -> Answer:
        """Change policy. The robot moves to the new one's pose if it is standing."""
        if refusal := self.cannot_swap():
            return Answer(False, refusal)
        self._context.policy, self._law_warnings = walker, self._context.law.warnings(walker.spec)
        self.steering.follow(walker.spec.commands)
        if self.machine.mode is Mode.STANDING:
            assert self.health.state is not None
            self._behaviour.enter(self.health.state, self._behaviour)
        return Answer(True, f"loaded {walker.name}")

    def perform(self, performance: Performance, clip: Clip) -> Answer:
        """Come to a stand, and then follow a clip from `rehearsal`. It ends with the robot standing."""
        if refusal := self.cannot_perform():
            return Answer(False, refusal)
        self.performer.accept(performance, clip)
        self.machine.aim(Mode.PERFORMING)
        return Answer(True, "performing")

    def stop(self, reason: str) -> None:
        """Damp now, and latch."""
        if self.machine.ours:
            self._record(self._gate.damp())
        self.errand = None
        self.steering.ros_allowed &= not self.options.on_robot
        self._behaviour.leave()
        self.machine.latch(self.now_s, reason)
        self.performer.finish(f"stopped: {self.machine.reason}")
        self.monitor.rest()

    def leave(self) -> None:
        """The last call. A robot that may still be sinking is left for the guard to keep damped."""
        machine = self.machine
        if machine.driving:
            self.stop("the controller is exiting")
        sinking = (
            machine.mode is Mode.STOPPED and self.now_s - machine.entered_s < self.limits.guard_damping_s
        )
        self._tell_guard(heartbeat.STOPPED if machine.ours and sinking else heartbeat.IDLE)

    def tick(self) -> None:
        self._context.now_s = self.link.now()
        state = self._read()
        try:
            if self.options.shadow:
                self._shadow(state)
            else:
                self._watch(state)
                self._advance(state)
        except Fault as fault:
            self.stop(str(fault))
        machine = self.machine
        if self.options.on_robot and not self.options.shadow and machine.goal is Mode.PASSIVE:
            self.steering.ros_allowed = False
        if machine.ours and not machine.driving and self.now_s - self._sent_s > STATE_PERIOD_S / 2:
            self._record(self._gate.damp())
        status = heartbeat.STOPPED if machine.mode is Mode.STOPPED else heartbeat.ACTIVE
        self._tell_guard(status if machine.ours else heartbeat.IDLE)
        if state is not None and not self.health.corrupt:
            self._context.odometry.update(self.now_s, state)

    def snapshot(self) -> Snapshot:
        machine = self.machine
        notice = self._notice if self.now_s - self._notice_s < _NOTICE_S else ""
        warnings = (self.health.silent(self.now_s), *self.health.warnings, *self._law_warnings, notice)
        return Snapshot(
            time_s=self.now_s,
            mode=machine.mode,
            reason=self._activity if self.errand else machine.reason,
            warnings=tuple(filter(None, warnings)),
            state=self.health.state,
            estimate=self._context.odometry.estimate,
            command=self.steering.command,
            source=self.steering.source,
            cmd_vel_allowed=self.steering.ros_allowed,
            guard_alive=self.guard.alive,
            remote_alive=self.remote.alive(self.now_s),
            shadow=self.options.shadow,
            policy=self.walker.name,
            gaits=self.walker.spec.commands.gaits,
            step=self._behaviour.last_step,
        )

    # What stands in the way. Each is a reason, or "" for none.

    def rival(self) -> str:
        return self.monitor.rival()

    def cannot_stand(self) -> str:
        return self.monitor.unmet(StandUp.needs)

    def cannot_walk(self) -> str:
        return self.monitor.unmet(Walk.needs)

    def cannot_perform(self) -> str:
        machine = self.machine
        if machine.mode is Mode.STOPPED:
            return f"the robot is stopped ({machine.reason}): reset it first"
        if machine.goal is Mode.PASSIVE or not machine.driving or machine.mode is Mode.LYING_DOWN:
            return "the robot is not standing: ask it to stand first"
        if self.performer.current is not None:
            return "another clip is playing: wait for it, or cancel it"
        if not self.steering.ros_allowed:
            return "ROS may not move the robot: call allow_cmd_vel first"
        return self.cannot_walk()

    def cannot_swap(self) -> str:
        mode = self.machine.mode
        moving = self.machine.driving and mode is not Mode.STANDING
        return f"the robot is {mode.value}: wait until it stands, or ask it to" if moving else ""

    # One tick, in order.

    def _read(self) -> LowState | None:
        state, age_s = self.link.read(), self.health.age_s(self.now_s)
        if state is None or not self.health.accept(self.now_s, state):
            return None
        self.events.emit("state", self.now_s, state)
        if math.isfinite(age_s):
            self.timing.state_age.add(age_s)
        return state

    def _watch(self, state: LowState | None) -> None:
        machine, monitor = self.machine, self.monitor
        monitor.listen(self.now_s)
        if state is not None and (chord := self.remote.update(self.now_s, remote_in(state))):
            self._press(chord, "the remote")
        if problem := monitor.fault(self._behaviour.stops, machine.entered_s):
            raise Fault(problem)
        must_rest = self.health.must_rest or monitor.lost(self._behaviour.needs)
        if must_rest and machine.driving and machine.goal is not Mode.PASSIVE:
            machine.aim(Mode.PASSIVE, must_rest)
        if self.performer.current is not None:
            self._watch_performance(self.performer.current)

    def _watch_performance(self, performance: Performance) -> None:
        """Whatever gives the robot another goal ends the performance."""
        machine, performer = self.machine, self.performer
        if machine.goal is Mode.PERFORMING and performance.cancelled:
            machine.aim(Mode.STANDING)
        elif machine.goal is Mode.PERFORMING and not self.steering.ros_allowed:
            machine.aim(Mode.STANDING, "ROS may no longer move the robot")
        if machine.goal is not Mode.PERFORMING:
            why = machine.reason or (
                "cancelled" if performance.cancelled else "the robot was asked otherwise"
            )
            (performer.cut_short if machine.mode is Mode.PERFORMING else performer.finish)(why)

    def _advance(self, state: LowState | None) -> None:
        if self._autostart and state is not None:
            self._autostart = False
            answer = self.request("stand")
            if answer.accepted:
                self.machine.aim(Mode.WALKING)
            elif self.machine.mode is Mode.WAITING:
                self.machine.reason = answer.message
        if self.errand is not None:
            self._run_errand(self.errand)
        if state is None:
            return  # The motors hold the last command; nothing is driven from an old state.
        self._change_mode(state)
        if command := self._behaviour.step(state):
            self._drive(command, state)

    def _run_errand(self, errand: Steps[None]) -> None:
        taking_over = self.machine.mode is Mode.TAKING_OVER
        try:
            self._activity = next(errand)
            return
        except StopIteration:
            mode = Mode.PASSIVE
        except HandoverError as error:
            self.machine.reason = f"{'take-over' if taking_over else 'hand-back'} failed: {error}"
            mode = Mode.WAITING
        self.errand = None
        if taking_over:
            self.machine.enter(self.now_s, mode)

    def _change_mode(self, state: LowState) -> None:
        machine, current = self.machine, self._behaviour
        mode = current.successor(state, machine.goal)
        if mode is None:
            return
        following = self._behaviours[mode]
        if problem := self.monitor.unmet(following.needs):
            # A simulation waits for a late guard. A real robot must not start by surprise.
            patient = mode is Mode.WALKING and not self.options.on_robot
            machine.aim(machine.goal if patient else machine.mode, problem)
            return
        if mode is Mode.WALKING:
            machine.reason = ""
        if not machine.driving:
            self._gate.widen_to(state.q)
            self.monitor.rest()
        current.leave()
        following.enter(state, current)
        machine.enter(self.now_s, mode)

    def _drive(self, command: MotorCommand, state: LowState) -> None:
        limit_nm = self._behaviour.torque_limit_nm
        sent, self._context.torque_nm = self._gate.drive(
            command, state, limit_nm, lambda: self.monitor.overrun(self.link.now() - self.now_s)
        )
        self.timing.latency.add(self.link.now() - self.now_s)
        dt_s = self.now_s - self._sent_s
        self._record(sent)
        self.monitor.watch_torque(self._context.torque_nm, limit_nm, dt_s)

    def _shadow(self, state: LowState | None) -> None:
        """Runs the policy, and shows what would have stopped it."""
        if state is None:
            return
        self.remote.update(self.now_s, remote_in(state))
        problem = self.health.broken(self.now_s) or self.health.tilted()
        try:
            if not self.health.corrupt:
                assert isinstance(self._behaviour, Walk)
                self._behaviour.target(state, halt=False)
        except Fault as fault:
            problem = str(fault)
            self.walker.reset()
        if problem:
            self._notify(f"would stop: {problem}")

    # Helpers.

    def _press(self, chord: str, pad: str) -> None:
        if not self.options.shadow and not (answer := requests.press(self, chord, pad)).accepted:
            self._notify(f"{chord} refused: {answer.message}")

    def _notify(self, text: str) -> None:
        self._notice, self._notice_s = text, self.now_s

    def _record(self, sent: MotorCommand) -> None:
        self._sent_s = self.now_s
        self.events.emit("command", self.now_s, sent)

    def _tell_guard(self, status: str) -> None:
        if not self.options.shadow:
            self.guard.tell(self.now_s, status)

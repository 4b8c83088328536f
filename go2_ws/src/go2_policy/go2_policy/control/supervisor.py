"""The controller, one tick at a time. It owns no thread, socket or clock: the link supplies the time."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.behaviours.motion_player import MotionPlayer, Performance
from go2_policy.behaviours.policy_runner import Odometry, PolicyRunner
from go2_policy.behaviours.ramp import Ramp
from go2_policy.behaviours.torque_modes import STATE_PERIOD_S, TorqueLaw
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
from go2_policy.robot.joints import JOINT_NAMES, TORQUE_LIMIT_NM
from go2_policy.robot.state import MotorCommand
from go2_policy.safety import checks, heartbeat
from go2_policy.safety.gate import Gate
from go2_policy.safety.health import Health

_PASSIVE_S = 0.3  # Of damping before a stand, for the motors to wake and any rival to show.
_HALT_S = 0.6  # Of zero command before the policy is switched off.
_RIVAL_S = 0.1  # A writer heard this recently is still there.
_NOTICE_S = 3.0


class Supervisor:
    """Call `tick` for each state, and every few milliseconds without one. Not thread-safe: see `Runner`."""

    def __init__(self, link: Link, bundle: Bundle, limits: Limits, options: Options) -> None:
        self.link, self.limits, self.options = link, limits, options
        self.events, self.timing, self.health = Events(), Timing(), Health(limits)
        self.machine = Machine(lambda now_s, change: self.events.emit("transition", now_s, change))
        self.walker = PolicyRunner(bundle, limits)
        self.performer = MotionPlayer(limits, options)
        self.steering = CommandMux(bundle.spec.commands, limits, options)
        self.remote, self.joy = Pad("remote", self.steering, limits), Pad("joy", self.steering, limits)
        self.guard = heartbeat.GuardContact(link, limits)
        self.handover = Handover(link, limits, self.health, lambda: self.now_s - self._foreign_s)
        self.errand: Steps[None] | None = None  # The take-over or hand-back under way.
        self.now_s = link.now()
        self._gate, self._law, self._odometry = Gate(link, limits), TorqueLaw(options, limits), Odometry()
        self._law_warnings = self._law.warnings(bundle.spec)
        self._ramp: Ramp | None = None
        self._saturation, self._torque_nm = np.zeros(12), np.zeros(12)
        self._foreign_s = self._rival_s = self._sent_s = self._moving_s = self._notice_s = -math.inf
        self._activity = self._notice = ""
        self._autostart = options.autostart and not options.shadow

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
        self.walker, self._law_warnings = walker, self._law.warnings(walker.spec)
        self.steering.follow(walker.spec.commands)
        if self.machine.mode is Mode.STANDING:
            self._ramp = Ramp.settle(self.now_s, self._holding_pose(), walker.pose_rad, self.limits)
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
        self.machine.latch(self.now_s, reason)
        self.performer.finish(f"stopped: {self.machine.reason}")
        self._rest()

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
        before_s, self.now_s = self.now_s, self.link.now()
        state = self._read()
        try:
            if self.options.shadow:
                self._shadow(state)
            else:
                self._watch(before_s, state)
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
            self._odometry.update(self.now_s, state)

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
            estimate=self._odometry.estimate,
            command=self.steering.command,
            source=self.steering.source,
            cmd_vel_allowed=self.steering.ros_allowed,
            guard_alive=self.guard.alive,
            remote_alive=self.remote.alive(self.now_s),
            shadow=self.options.shadow,
            policy=self.walker.name,
            gaits=self.walker.spec.commands.gaits,
            step=self._in_charge().last,
        )

    # What stands in the way. Each is a reason, or "" for none.

    def rival(self) -> str:
        return "a second writer is on rt/lowcmd" if self.now_s - self._rival_s < _RIVAL_S else ""

    def cannot_stand(self) -> str:
        health = self.health
        return health.broken(self.now_s) or self.rival() or health.unfit_to_drive() or health.must_rest

    def cannot_walk(self) -> str:
        if not self.guard.alive:
            return "no guard is running: start `go2 guard`"
        if self.options.on_robot and self.options.require_remote and not self.remote.alive(self.now_s):
            return "the remote is off or out of reach"
        return ""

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

    def _watch(self, before_s: float, state: LowState | None) -> None:
        machine, health = self.machine, self.health
        tripped = self.guard.listen(self.now_s)
        foreign = self.link.foreign_commands()
        if foreign:
            self._foreign_s = self.now_s
            # A guard's last damping may arrive just after a reset, and does a damped robot no harm.
            if any(command.kp.any() or command.tau.any() for command in foreign):
                self._rival_s = self.now_s
        if state is not None and (chord := self.remote.update(self.now_s, remote_in(state))):
            self._press(chord, "the remote")
        if machine.mode in (Mode.WAITING, Mode.STOPPED):
            return
        problem = health.broken(self.now_s)
        if machine.ours:
            problem = self._overrun(self.now_s - before_s) or tripped or problem or self.rival()
        if machine.driving:
            problem = problem or ("a second writer is damping the robot" if foreign else "")
            problem = problem or health.unfit_to_drive() or health.frozen(self.now_s, machine.entered_s)
        if problem:
            raise Fault(problem)
        policy_runs = machine.mode in (Mode.WALKING, Mode.PERFORMING)
        must_rest = health.must_rest or (self.cannot_walk() if policy_runs else "")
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
        if self.machine.mode in (Mode.WALKING, Mode.PERFORMING):
            self._drive(self._law.apply(self._policy_target(state), state), state)
        elif self._ramp is not None:
            self._drive(self._ramp.command(self.now_s), state)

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
        machine, now_s, limits = self.machine, self.now_s, self.limits
        mode, goal = machine.mode, machine.goal
        arrived = self._ramp is not None and now_s >= self._ramp.end_s
        if mode is Mode.WALKING and (goal is Mode.WALKING or self.steering.moving):
            self._moving_s = now_s
        elif mode is Mode.PASSIVE and goal is not Mode.PASSIVE and now_s - machine.entered_s >= _PASSIVE_S:
            if problem := self.cannot_stand():
                machine.aim(Mode.PASSIVE, problem)
                return
            self._gate.widen_to(state.q)
            self._ramp = Ramp.stand_up(now_s, state.q, self.walker.pose_rad, limits)
            machine.enter(now_s, Mode.STANDING_UP)
        elif mode is Mode.PERFORMING:
            if self.performer.over:
                machine.goal = Mode.STANDING if goal is Mode.PERFORMING else goal
                self._settle()
                self.performer.finish()
        elif mode is Mode.LYING_DOWN:
            if arrived:
                machine.enter(now_s, Mode.PASSIVE)
                self._rest()
        elif not machine.driving or (mode is Mode.WALKING and now_s - self._moving_s < _HALT_S):
            return
        elif goal is Mode.PASSIVE:
            self._hold(Mode.LYING_DOWN, Ramp.lie_down(now_s, self._holding_pose(), limits))
        elif mode is Mode.WALKING:
            self._settle()
        elif arrived and mode is Mode.STANDING_UP:
            machine.enter(now_s, Mode.STANDING)
        elif arrived and goal is Mode.WALKING:
            if problem := self.cannot_walk():
                # A simulation waits for a late guard. A real robot must not start by surprise.
                machine.aim(Mode.STANDING if self.options.on_robot else Mode.WALKING, problem)
                return
            machine.aim(Mode.WALKING)
            self._ramp, self._moving_s = None, now_s
            self._law.reset()
            machine.enter(now_s, Mode.WALKING)
        elif arrived and goal is Mode.PERFORMING:
            if problem := self.cannot_walk():
                machine.aim(Mode.STANDING, problem)
                return
            self._ramp = None
            self._law.reset()
            self.performer.begin(state)
            machine.enter(now_s, Mode.PERFORMING)

    def _in_charge(self) -> PolicyRunner:
        return self.performer.load_tracker() if self.machine.mode is Mode.PERFORMING else self.walker

    def _policy_target(self, state: LowState) -> MotorCommand:
        walker = self._in_charge()
        last = walker.last
        if last is None or walker.due(self.now_s):
            if last is not None:
                self.timing.period_jitter.add(abs(self.now_s - last.time_s - walker.spec.dt))
            if walker is self.walker:
                halt = self.machine.goal is not Mode.WALKING and not self.options.shadow
                command = self.steering.step(self.now_s, walker.spec.dt, halt)
                last = walker.step(self.now_s, state, command, self._odometry)
            else:
                last = self.performer.step(self.now_s, state, self._odometry)
            self.events.emit("policy_step", self.now_s, last)
        return last.target

    def _drive(self, command: MotorCommand, state: LowState) -> None:
        rising = self.machine.mode is Mode.STANDING_UP
        limit_nm = TORQUE_LIMIT_NM * self.limits.stand_up_torque_share if rising else TORQUE_LIMIT_NM
        sent, self._torque_nm = self._gate.drive(
            command, state, limit_nm, lambda: self._overrun(self.link.now() - self.now_s)
        )
        self.timing.latency.add(self.link.now() - self.now_s)
        dt_s = self.now_s - self._sent_s
        self._record(sent)
        self._saturation = checks.saturation(self._saturation, self._torque_nm, dt_s, self.limits, limit_nm)
        if checks.saturated(self._saturation, self.limits).any():
            raise Fault(
                f"saturation: {JOINT_NAMES[int(self._saturation.argmax())]} stays at its torque limit"
            )

    def _shadow(self, state: LowState | None) -> None:
        """Runs the policy, and shows what would have stopped it."""
        if state is None:
            return
        self.remote.update(self.now_s, remote_in(state))
        problem = self.health.broken(self.now_s) or self.health.tilted()
        try:
            if not self.health.corrupt:
                self._policy_target(state)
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

    def _overrun(self, duration_s: float) -> str:
        late = duration_s > self.limits.overrun_s
        return f"overrun: the control loop stalled for {duration_s * 1e3:.0f} ms" if late else ""

    def _holding_pose(self) -> np.ndarray:
        """The measured pose, offset so that the stand gains carry the load that the legs carry now."""
        assert self.health.state is not None
        return self.health.state.q + self._torque_nm / self.limits.stand_kp

    def _settle(self) -> None:
        self._hold(
            Mode.STANDING, Ramp.settle(self.now_s, self._holding_pose(), self.walker.pose_rad, self.limits)
        )

    def _hold(self, mode: Mode, ramp: Ramp) -> None:
        self._ramp = ramp
        self.walker.reset()
        self.steering.reset()
        self.machine.enter(self.now_s, mode)

    def _rest(self) -> None:
        """Forget every target, so that none can be resumed."""
        self._ramp, self._saturation = None, np.zeros(12)
        self.walker.reset()
        self.steering.reset()

    def _record(self, sent: MotorCommand) -> None:
        self._sent_s = self.now_s
        self.events.emit("command", self.now_s, sent)

    def _tell_guard(self, status: str) -> None:
        if not self.options.shadow:
            self.guard.tell(self.now_s, status)

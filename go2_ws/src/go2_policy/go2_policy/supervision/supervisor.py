"""The controller, one tick at a time. It owns no thread, socket or clock: the link supplies the time."""

from __future__ import annotations

import math

from go2_policy.behaviours.base import Behaviour, Context
from go2_policy.behaviours.get_up import GetUp
from go2_policy.behaviours.motion_player import MotionPlayer, Performance
from go2_policy.behaviours.passive import Passive, Stopped, TakingOver, Waiting
from go2_policy.behaviours.policies import Policies
from go2_policy.behaviours.policy_runner import PolicyRunner
from go2_policy.behaviours.posture import LieDown, Stand, StandUp
from go2_policy.behaviours.torque_modes import STATE_PERIOD_S, TorqueLaw
from go2_policy.behaviours.track import Track
from go2_policy.behaviours.walk import Walk
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.lidar.poses import Pose
from go2_policy.link.base import Link
from go2_policy.motion.clip import Clip
from go2_policy.operator.command_mux import CommandMux
from go2_policy.operator.gamepad import Pad, UnitreeRemote
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.sources import map_readers
from go2_policy.robot.estimator import Estimate
from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.safety import heartbeat
from go2_policy.safety.gate import Gate
from go2_policy.safety.monitor import Monitor, Need
from go2_policy.status.events import Events
from go2_policy.status.machine import Machine
from go2_policy.status.modes import Answer, Fault, Mode, Owner
from go2_policy.status.snapshot import Snapshot
from go2_policy.status.timing import Timing
from go2_policy.supervision.ownership import Ownership
from go2_policy.supervision.requests import NOT_ALLOWED, NOT_STANDING, Requests, carry_out
from go2_policy.supervision.resting import Resting
from go2_policy.wire.remote import Remote

BEHAVIOURS = (Waiting, TakingOver, Passive, StandUp, GetUp, Stand, Walk, Track, LieDown, Stopped)
_NOTICE_S, _FOLDING_S = 3.0, 1.5
_NO_CLIPS = "clips are made for level ground: walk the robot onto some"
_NO_SKILLS = "a skill starts from level ground: walk the robot onto some"
_ON_ITS_FEET = (Mode.STANDING, Mode.WALKING, Mode.PERFORMING)


class Supervisor:
    """Reads, monitors, changes state, steps a behaviour and gates its command.

    Call `tick` for each state, and every few milliseconds without one. Not thread-safe: see `Runner`.
    """

    def __init__(self, link: Link, bundle: Bundle, limits: Limits, options: Options) -> None:
        self.link, self.limits, self.options = link, limits, options
        self.events, self.timing = Events(), Timing()
        self.machine = Machine(lambda now_s, change: self.events.emit("transition", now_s, change))
        self.policies, self.player = Policies(bundle, limits, options, link), MotionPlayer(limits, options)
        self.mux = CommandMux(bundle.spec.commands, limits, options)
        self._remote, self._joy = UnitreeRemote(self.mux, limits), Pad("joy", self.mux, limits)
        self.monitor = Monitor(link, limits, options, self._remote)
        self.health = self.monitor.health
        self.ownership = Ownership(link, limits, self.health, self.monitor.writers)
        self._gate, law = Gate(link, limits), TorqueLaw(options, limits)
        self._context = context = Context(
            limits,
            self.machine,
            self.events,
            self.timing,
            self.mux,
            law,
            self.policies,
            self.player,
            link.now(),
        )
        self._behaviours = {kind.mode: kind(context) for kind in BEHAVIOURS}
        pads, self.resting = (self._remote, self._joy), Resting(context, self.health)
        self._requests = Requests(
            context, self.monitor, self.ownership, self.resting, options, pads, self.stop
        )
        self._law_warnings = law.warnings(bundle.spec)
        self._sent_s = self._notice_s = self._dropped_s = -math.inf
        self._notice, self._awaits_guard = "", False
        self._looked_from: Estimate | None = None
        self._autostart = options.autostart and not options.shadow

    @property
    def now_s(self) -> float:
        return self._context.now_s

    @property
    def _behaviour(self) -> Behaviour:
        return self._behaviours[Mode.WALKING if self.options.shadow else self.machine.mode]

    # What may be asked.

    def request(self, name: str) -> Answer:
        """Ask for one of `modes.REQUESTS`. An accepted request may take many ticks."""
        return self._requests.handle(name)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        self.mux.set_velocity(self.now_s, (vx, vy, yaw_rate))

    def set_gait(self, command: Command) -> Answer:
        """Gait and posture, which count as cmd_vel does. Raises Go2Error for what the policy cannot do."""
        if refusal := self._requests.latched() or ("" if self.mux.ros_allowed else NOT_ALLOWED):
            return Answer(False, refusal)
        spec, machine = self.policies.selected.spec, self.machine
        if spec.is_skill and spec.commands.asks(command):  # None may lie in wait for a later `walk`.
            if {machine.mode, machine.goal} != {Mode.WALKING}:
                return Answer(False, "the skill's policy is not running: ask the robot to walk first")
            if self._context.stance:
                return Answer(False, _NO_SKILLS)
        self.mux.set_gait(command)
        return Answer(True, command.gait or "default gait")

    def set_joy(self, joy: Remote) -> None:
        pressed = self._joy.update(self.now_s, joy)
        if pressed == "estop" or (pressed and self.mux.ros_allowed):
            self._press(pressed, "the joystick")

    def select(self, policy: PolicyRunner, by_ros: bool = True) -> Answer:
        """Walk under this policy from now on. A walking robot blends into it."""
        if problem := self._unsafe_change(policy):
            return Answer(False, problem)
        if self.machine.mode is Mode.WALKING:
            if by_ros and not self.mux.ros_allowed:
                return Answer(False, NOT_ALLOWED)
            if not self.mux.within(policy.spec.commands):
                return Answer(False, f"{policy.name} was not trained for this speed: slow down first")
            if problem := policy.unready():
                return Answer(False, problem)
        self.policies.select(policy)
        self.mux.follow(policy.spec.commands)
        self._law_warnings = self._context.law.warnings(policy.spec)
        return Answer(True, f"selected {policy.name}")

    def _unsafe_change(self, policy: PolicyRunner) -> str:
        context, now = self._context, self.policies.selected
        if policy is not now and context.in_skill:
            return "the robot is in the middle of a skill: ask it to stand first"
        if policy is now or self.machine.mode not in _ON_ITS_FEET or not context.footing.uneven:
            return ""
        if policy.spec.is_skill:
            return _NO_SKILLS
        blinds = map_readers(now.spec.sources) and not map_readers(policy.spec.sources)
        if context.footing.steep and blinds and not now.unready():
            return f"{policy.name} is blind, and the ground is steep: walk the robot off it first"
        return "" if context.stance else "the ground is uneven: halt the robot before it changes policy"

    def cannot_load(self) -> str:
        """Loading a bundle competes with the loop, so a real robot must hold still for it."""
        mode = self.machine.mode
        moving = self.machine.driving and mode is not Mode.STANDING
        return f"the robot is {mode.value}: wait until it stands, or ask it to" if moving else ""

    def cannot_perform(self) -> str:
        machine = self.machine
        if machine.goal is Mode.PASSIVE or not machine.driving or machine.mode is Mode.LYING_DOWN:
            return self._requests.latched() or NOT_STANDING
        if self.player.current is not None:
            return "another clip is playing: wait for it, or cancel it"
        if self._context.footing.uneven:
            return _NO_CLIPS
        return self.monitor.unmet(Track.needs) if self.mux.ros_allowed else NOT_ALLOWED

    def perform(self, performance: Performance, clip: Clip) -> Answer:
        """Come to a stand, and then follow a validated clip. It ends with the robot standing."""
        if refusal := "cancelled" if performance.cancelled else self.cannot_perform():
            return Answer(False, refusal)
        self.player.accept(performance, clip)
        self.machine.aim(Mode.PERFORMING)
        return Answer(True, "performing")

    def stop(self, reason: str) -> None:
        """Damp now, and latch."""
        if self.machine.driving:
            self._dropped_s = self.now_s
        self._damp()
        self.ownership.interrupt()
        self._behaviour.leave()
        self._context.stance = None
        self.machine.latch(self.now_s, reason)
        self.player.cancel_loading()
        self.player.finish(f"stopped: {self.machine.reason}")
        self.mux.forget()
        if self.options.on_robot:
            self.mux.allow_ros(False)

    def leave(self) -> None:
        """The last call. A robot that may still be sinking is left for the guard to keep damped."""
        if self.machine.driving:
            self.stop("the controller is exiting")
        sinking = self.now_s - self._dropped_s < self.limits.guard_damping_s
        self._tell_guard(heartbeat.STOPPED if self.ownership.ours and sinking else heartbeat.IDLE)

    # One tick.

    def tick(self) -> None:
        self._context.now_s = now_s = self.link.now()
        state, machine = self._read(), self.machine
        if self.options.shadow:
            self._shadow(state)
        else:
            try:
                self._watch(state)
                if state is not None:  # Nothing is driven from an old state: the motors hold on.
                    self._change_mode(state)
                    self._step(state)
            except Fault as fault:
                self.stop(str(fault))
            if not machine.driving and now_s - self._sent_s > STATE_PERIOD_S / 2:
                self._damp()
            if self.options.on_robot and machine.goal is Mode.PASSIVE:
                self.mux.allow_ros(False)
            status = heartbeat.STOPPED if machine.mode is Mode.STOPPED else heartbeat.ACTIVE
            self._tell_guard(status if self.ownership.ours else heartbeat.IDLE)
        if state is not None and not self.health.corrupt:
            self._context.odometry.update(now_s, state)
            if (machine.mode in _ON_ITS_FEET or self._context.stance) and not self._context.in_skill:
                self._context.footing.update(self._context.odometry, state.quat_wxyz, state.q)
            self._look(state)

    def _look(self, state: LowState) -> None:
        """After the command has gone, so that a reading is there when it is needed and delays nothing."""
        estimate, lidar = self._context.odometry.estimate, self.policies.map
        if estimate is None or estimate is self._looked_from:
            return
        self._looked_from = estimate
        if lidar.started:
            pose = Pose(self.now_s, estimate.position, state.quat_wxyz, state.q, estimate.foot_contact)
            lidar.update(pose, level=not self._context.footing.uneven)
            mux, selected = self.mux, self.policies.selected
            climbs = None if selected.blind else selected.climbs  # It was checked with its eyes open.
            if self._behaviour.mode is Mode.WALKING:
                braking_m_s2 = self.limits.acceleration_m_s2
                mux.way = lidar.look_ahead(mux.course, climbs, braking_m_s2, mux.usual_gait) or mux.way
            mux.ignores_obstacles &= self.machine.goal is not Mode.PASSIVE
        for policy in self.policies.loaded if self.machine.driving else ():
            policy.sense()

    def snapshot(self) -> Snapshot:
        machine, health, ownership, now_s = self.machine, self.health, self.ownership, self.now_s
        stopped, walking = machine.mode is Mode.STOPPED, machine.mode is Mode.WALKING
        doubt, blind = self.policies.selected.doubt, self.policies.selected.blind
        warnings = (
            health.silent(now_s),
            self.resting.warning,
            *health.warnings,
            *self._law_warnings,
            self.policies.map.warning(),
            f"halted, as {doubt}" if doubt and walking else "",
            f"it walks blind, as {blind}" if blind and walking else "",
            self.mux.warning,
            ownership.reason if stopped else "",
            ownership.stop_outcome if stopped else "",
            self._notice if now_s - self._notice_s < _NOTICE_S else "",
        )
        next_request, advice = self._requests.next_step()
        fallen = "" if machine.driving else health.fallen()
        return Snapshot(
            time_s=now_s,
            mode=machine.mode,
            goal=machine.goal,
            owner=ownership.owner,
            reason=ownership.activity or machine.reason,
            warnings=tuple(text for text in warnings if text and text != machine.reason),
            next_request=next_request,
            advice=advice or (fallen if machine.goal is Mode.PASSIVE else ""),
            fallen=bool(fallen),
            state=health.state,
            estimate=self._context.odometry.estimate,
            command=self.mux.command,
            gait=self.mux.gait,
            source=self.mux.source,
            cmd_vel_allowed=self.mux.ros_allowed,
            guard_alive=self.monitor.guard.alive,
            remote_alive=self._remote.alive(now_s),
            shadow=self.options.shadow,
            policy=self.policies.selected.name,
            policies=self.policies.names,
            trained=self.policies.selected.spec.commands,
            step=self._behaviour.last_step,
            arrived=self._behaviour.arrived,
        )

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
        self._follow_owner()
        if state is not None:
            if pressed := self._remote.hear(self.now_s, state):
                self._press(pressed, "the remote")
            if self._autostart:
                self._start()
        behaviour = self._behaviour
        if problem := monitor.fault(behaviour.stops, behaviour.limits, machine.entered_s):
            raise Fault(problem)
        by_hand = machine.mode is Mode.WALKING and self.mux.source in ("remote", "none")
        self.resting.watch(monitor.lost(behaviour.needs, by_hand))
        if self.player.current is not None:
            self.player.heed(machine, self.mux.ros_allowed)

    def _follow_owner(self) -> None:
        machine, ownership = self.machine, self.ownership
        ownership.update(self.now_s)
        if machine.mode is Mode.STOPPED or ownership.owner in (Owner.RELEASING, Owner.RETURNING):
            return
        if machine.driving:
            if not ownership.ours:
                raise Fault(ownership.reason)
        elif machine.mode is not (mode := Mode.PASSIVE if ownership.ours else Mode.WAITING):
            machine.reason = ownership.reason
            machine.enter(self.now_s, mode)

    def _start(self) -> None:
        self._autostart = False
        answer = carry_out(self.health.must_rest or self._requests.take_over(Mode.WALKING))
        if not answer.accepted:
            self.machine.reason = answer.message

    def _change_mode(self, state: LowState) -> None:
        machine, current = self.machine, self._behaviour
        mode = current.successor(state, machine.goal)
        if mode is None:
            return
        following = self._behaviours[mode]
        if mode is Mode.LYING_DOWN and (problem := self.resting.refusal()):
            return machine.aim(Mode.STANDING, problem)
        if mode is Mode.PERFORMING and self._context.footing.uneven:
            return machine.aim(Mode.STANDING, _NO_CLIPS)
        if machine.goal is not Mode.PASSIVE and mode is not Mode.STANDING:
            if problem := self.monitor.unmet(following.needs) or self._requests.unconfirmed():
                # A simulation waits for a late guard. A real robot must not start by surprise.
                alone = not (self.monitor.guard.alive or self.monitor.unmet(following.needs - {Need.GUARD}))
                self._awaits_guard = alone and not self.options.on_robot
                return machine.aim(machine.goal if self._awaits_guard else machine.mode, problem)
            if self._awaits_guard:
                machine.reason, self._awaits_guard = "", False
        if not machine.driving:
            self._gate.widen_to(state.q)
            self.monitor.rest()
        current.leave()
        following.enter(state, current)
        machine.enter(self.now_s, mode)

    def _step(self, state: LowState) -> None:
        behaviour = self._behaviour
        if (command := behaviour.step(state)) is None:
            return
        limit_nm, dt_s = behaviour.torque_limit_nm, self.now_s - self._sent_s
        sent, self._context.torque_nm = self._gate.drive(command, state, limit_nm, self._too_late)
        self.timing.latency.add(self.link.now() - self.now_s)
        self._record(sent)
        self.monitor.watch_torque(self._context.torque_nm, limit_nm, dt_s)

    def _shadow(self, state: LowState | None) -> None:
        """Runs the policy, and shows what would have stopped it."""
        if state is None:
            return
        self._remote.hear(self.now_s, state)
        walk = self._behaviour
        assert isinstance(walk, Walk)
        problem = self.health.broken(self.now_s) or self.health.tilted(walk.limits)
        try:
            if not self.health.corrupt:
                walk.target(state, halt=False)
        except Fault as fault:
            problem = str(fault)
            walk.leave()
        if problem:
            self.notify(f"would stop: {problem}")
        elif doubt := self.policies.selected.doubt:
            self.notify(f"would halt: {doubt}")
        elif blind := self.policies.selected.blind:
            self.notify(f"would walk blind: {blind}")
        elif not self._remote.alive(self.now_s):
            self.notify("the remote reads as switched off")

    def _press(self, pressed: str, pad: str) -> None:
        """Until the take-over, the remote's other keys are the built-in controller's."""
        theirs = self.ownership.owner in (Owner.BUILT_IN, Owner.UNKNOWN) and pad == "the remote"
        if self.options.shadow or (theirs and pressed not in ("take_over", "reset_estop")):
            return
        answer = Answer(True, "")
        if pressed == "estop":
            if self.machine.mode is not Mode.STOPPED:
                carry_out(self._requests.estop(f"L2+B on {pad}"))
        elif pressed in ("next_gait", "previous_gait"):
            self.mux.cycle_gait(1 if pressed == "next_gait" else -1)
        elif pressed == "next_policy":
            answer = self.select(self.policies.next(), by_ros=False)
        elif pressed == "toggle_cmd_vel":
            answer = self.request("deny_cmd_vel" if self.mux.ros_allowed else "allow_cmd_vel")
        elif pressed == "toggle_obstacles":
            answer = self.request("heed_obstacles" if self.mux.ignores_obstacles else "ignore_obstacles")
        else:
            answer = self.request(pressed)
        if not answer.accepted:
            self.notify(f"{pressed} refused: {answer.message}")

    def notify(self, text: str) -> None:
        """Show this among the warnings for a few seconds."""
        self._notice, self._notice_s = text, self.now_s

    def _too_late(self) -> str:
        return self.monitor.overrun(self.link.now() - self.now_s)

    def _damp(self) -> None:
        if self.ownership.may_write:
            # On stairs, legs that give way slowly pivot the robot down the flight. Soft ones fold under it.
            folding = self.now_s - self._dropped_s < _FOLDING_S and self._context.footing.steep
            self._record(self._gate.damp(softly=folding))

    def _record(self, sent: MotorCommand) -> None:
        self._sent_s = self.now_s
        self.events.emit("command", self.now_s, sent)

    def _tell_guard(self, status: str) -> None:
        if not self.options.shadow:
            self.monitor.guard.tell(self.now_s, status)

"""Seeded sequences of random faults and operator actions, against the simulator in lockstep.

The tests run a few. For many, from `tests`:
`python -m support.campaign COUNT [PROCESSES [PERIOD_MS [SEED]]]`.
With states 16 ms apart in place of 2 it runs several times as fast; the physics keeps its own step.
"""

import collections
import functools
import gc
import json
import math
import multiprocessing
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from go2_policy.behaviours.clip_validation import prepare as rehearse
from go2_policy.behaviours.motion_player import Performance
from go2_policy.behaviours.policy_runner import PolicyRunner
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.options import Options
from go2_policy.link.services import MOTION_SWITCHER
from go2_policy.robot import falls
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.safety import lying
from go2_policy.status.modes import REQUESTS, Mode
from go2_policy.wire.remote import Key, Remote
from go2_sim_bridge.faults.kinds import FAULTS, LastingFault
from go2_sim_bridge.robot import STEP_S, SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.grounds import Place
from support.rig import LIMITS, PEAK_NM, Rig, bundle_with, standing_bundle

# The mode to start in, the policy, and the torque mode.
STARTS = (
    (Mode.WALKING, "default", "motor_pd"),
    (Mode.STANDING, "default", "motor_pd"),
    (Mode.WALKING, "flailing", "motor_pd"),
    (Mode.WAITING, "default", "motor_pd"),
    (Mode.WALKING, "default", "host_pd"),
    (Mode.PASSIVE, "default", "motor_pd"),
    (Mode.WALKING, "default", "motor_pd"),
    (Mode.STANDING, "flailing", "host_pd"),
    (Mode.PERFORMING, "default", "motor_pd"),
    (Mode.PERFORMING, "default", "host_pd"),
)
# Further starts, in mid-stride off the flat.
PLACES = (
    Place("stairs", 0, "up", "default", 2.1),
    Place("ramp", 20, "down", "default", 1.3),
    Place("rough", 0, "up", "default", 2.2),
    Place("steps", 0.17, "up", "perceptive", 1.2),
    Place("ramp", 20, "across", "default", 1.3, 1.4),
    Place("steps", 0.14, "down", "perceptive", 1.2),
)
# These leave the robot's body, its readings and its commands as they are.
_HARMLESS = ("clear", "hot_motor", "low_battery", "remote_lost", "bad_lidar", "busy", "remote")
_CHORDS = ("L2+B", "L2+A", "L2+X", "L2+Y", "L2+R2", "L2+R1", "START", "SELECT", "RIGHT", "L2", "L2+UP")
_SPEEDS = (0.0, 0.3, -0.5, 2.0, 1e30, math.inf, math.nan)


@functools.lru_cache(maxsize=None)
def _clip(name):
    return rehearse(name, 0.02, LIMITS, Options(on_robot=False))


class SlowTalker(SimulatedRobot):
    """It hears and speaks only once in `every` steps of its physics."""

    def __init__(self, scenario, every):
        super().__init__(scenario)
        self._unheard = every - 1
        self.firmware.step = functools.partial(self.firmware.step, dt_s=every * STEP_S)

    def _after_physics(self, written):
        body, command, faults = self.body, self.motor_command, self.schedule.conditions
        pull_nm, share = command.kp * command.q + command.tau, faults.motor_strength * faults.motor_on
        for _ in range(self._unheard):  # The plain PD law, which is the quickest.
            torque_nm = pull_nm - command.kp * body.q - command.kd * body.dq
            body.step(share * np.minimum(np.maximum(torque_nm, -PEAK_NM), PEAK_NM))
        self.steps, self.tick_ms = self.steps + self._unheard, self.tick_ms + 2 * self._unheard
        return super()._after_physics(written)


def _prepare_off_the_flat(place, period_ms):
    with tempfile.TemporaryDirectory() as folder:
        robot = SlowTalker(Scenario(scene=str(place.scene(Path(folder))), released=True), period_ms // 2)
    rig = Rig(robot, Bundle.load(place.policy), on_robot=False, max_speed_m_s=LIMITS.robot_speed_m_s)
    _walk_to(rig.walk(), place)
    return rig


def _walk_to(rig, place):
    """The policy may fail on the way, which is not what is judged here."""
    give_up_s = rig.robot.time_s + 12
    for twist in place.twists(rig.robot.truth):
        if rig.mode is not Mode.WALKING or rig.robot.time_s > give_up_s:
            break
        rig.runner.set_velocity(*twist)
        rig.step()


def prepare(start, period_ms=2):
    if isinstance(start, Place):
        return _prepare_off_the_flat(start, period_ms)
    mode, policy, torque_mode = start
    torque_mode = torque_mode if period_ms == 2 else "motor_pd"  # The host's loop needs every state.
    bundle = bundle_with(gain=0.3) if policy == "flailing" else Bundle.load(policy)
    robot = SlowTalker(Scenario(released=mode is not Mode.WAITING), period_ms // 2)
    rig = Rig(robot, bundle, torque_mode=torque_mode, allow_host_torque=True, allow_unchecked=True)
    if mode is Mode.PASSIVE:
        rig.ask("take_over").until(mode)
    elif mode is not Mode.WAITING:
        rig.stand().ask("allow_cmd_vel")
    if mode is Mode.WALKING:
        rig.ask("walk").until(mode)
    if mode is Mode.PERFORMING:
        assert rig.core.perform(Performance("bow"), _clip("bow")).accepted
        rig.until(mode).run(1.5)
    return rig


def _fault(rng, kind):
    joint = rng.choice(JOINT_NAMES)
    direction = rng.choice(["state", "command", "both"])
    fields = {
        "delay": {"ms": rng.uniform(0, 120), "direction": direction},
        "jitter": {"ms": rng.uniform(0, 80), "direction": direction},
        "loss": {"fraction": rng.choice([0.3, 0.9, 1.0]), "direction": direction},
        "frozen_state": {"ticking": bool(rng.integers(2))},
        "corrupt_state": {"fraction": rng.choice([0.3, 1.0])},
        "nan": {"field": rng.choice(["q", "dq", "tau_est", "gyro", "accel", "quat"])},
        "imu_bias": {"rpy_rad": rng.normal(0, 0.4, 3).tolist(), "gyro_rad_s": rng.normal(0, 1, 3).tolist()},
        "weak_motor": {"joint": joint, "strength": rng.random()},
        "hot_motor": {"joint": joint, "temperature_c": rng.uniform(70, 100)},
        "motor_error": {"joint": joint},
        "motor_off": {"joint": joint},
        "low_battery": {"percent": rng.uniform(0, 30)},
        "remote": {"keys": rng.choice(_CHORDS), "ly": rng.uniform(-1, 1), "rx": rng.uniform(-1, 1)},
        "push": {"velocity_m_s": rng.normal(0, 1, 3).tolist()},
        "flip": {"roll_rad": rng.uniform(-2, 2)},
        "reboot": {"off_s": rng.uniform(0.5, 1), "late_s": rng.choice([0, 0.05, 0.7])},
        "busy": {"calls": int(rng.integers(1, 4))},
    }.get(kind, {})
    if issubclass(FAULTS[kind], LastingFault):
        fields["for_s"] = rng.choice([0.01, 0.05, 0.2, 0.8])
    return json.loads(json.dumps({"kind": kind, **fields}))


class Sequence:
    """The rig's auditor checks each command. This adds what needs to know what the operator did."""

    def __init__(self, rig, seed):
        self.rig, self.rng, self.tally = rig, np.random.default_rng(seed), collections.Counter()
        self.alone_s, self.handled_s, self.longest_fight_s = rig.robot.time_s, -math.inf, 0.0
        self.call, rig.robot.call = rig.robot.call, self.judge_call
        silence = str(self.rng.choice(["hold", "damp", "limp"]))
        rig.robot.scenario = rig.robot.scenario.model_copy(update={"silence": silence})
        self.changes = rig.core.events.tap(kinds=["transition"])
        self.velocity, self.policy = (0.0, 0.0, 0.0), rig.core.policies.selected
        self.performances = list(filter(None, [rig.core.player.current]))
        self.flat, self.excused_until_s, self.dropped = rig.robot.scenario.scene == "flat", -math.inf, False

    def play(self):
        rng, auditor = self.rng, self.rig.auditor
        drives, resumptions = auditor.drives, auditor.resumptions
        actions = {
            self.fault: 6, self.request: 4, self.press: 2, self.steer: 2, self.recover: 2,
            self.freeze_controller: 1, self.freeze_guard: 0.5, self.pull_cable: 0.5, self.swap: 0.5,
            self.perform: 1.5, self.cancel: 1, self.reboot: 0.7, self.give_back: 0.7, self.take: 1,
            self.get_up: 0.5,
        }  # fmt: skip
        weights = np.array(list(actions.values()))
        self.tally["began off the flat"] += self.rig.core._context.footing.uneven
        self.halt()
        for action in rng.choice(list(actions), rng.integers(4, 10), p=weights / weights.sum()):
            self.tally[f"action: {action.__name__}"] += 1
            action()
            self.run(rng.choice([0.002, 0.03, 0.15, 0.6]))
        self.find_the_way_back()
        self.rig.robot.call = self.call
        tally = self.tally
        tally.update(drive_commands=auditor.drives - drives, resumptions=auditor.resumptions - resumptions)
        tally[f"two writers for up to {20 * math.ceil(self.longest_fight_s / 0.02 - 1e-6):3} ms"] += 1
        for _, _, change in self.changes.drain():
            tally[f"entered {change.after.value}"] += 1
            if change.after is Mode.STOPPED:
                tally[f"stopped for: {re.split(':| 0x| in the| on ', change.reason)[0]}"] += 1
        return tally

    def run(self, seconds):
        rig, end_s = self.rig, self.rig.robot.time_s + seconds - 0.001
        while rig.robot.time_s < end_s:
            latched, written = rig.mode is Mode.STOPPED, len(rig.wire)
            rig.runner.set_velocity(*self.velocity)
            rig.step()
            if latched and rig.mode is not Mode.STOPPED:
                remote = Remote.decode(rig.now.state.remote)
                assert remote and remote.keys == Key.L2 | Key.Y, "a latch came undone by itself"
            self.check_writers(len(rig.wire) > written)
            assert math.hypot(rig.now.command.vx, rig.now.command.vy) <= LIMITS.robot_speed_m_s + 1e-9
            self.check_performances()
            self.check_balance()

    def check_balance(self):
        """A fall is our own doing unless a fault, a stop or the policy's own walking came just before it."""
        rig, core = self.rig, self.rig.core
        if rig.mode in (Mode.STANDING, Mode.WALKING):
            self.dropped &= bool(falls.tipped(rig.robot.body.quat_wxyz, 0.6))
        trained = core.policies.selected.spec.origin  # The tests' own bundles cannot balance.
        if not trained or (core.mux.moving and core.machine.goal is Mode.WALKING):
            self.excuse(0.5)
        if falls.tipped(rig.robot.body.quat_wxyz, core.policies.selected.limits.tilt_rad):
            assert self.dropped or rig.robot.time_s < self.excused_until_s, (
                "our own transition tipped it over"
            )
            self.dropped = True
        tilted = rig.mode is Mode.STOPPED and core.machine.reason.startswith("tilt")
        if not tilted and rig.mode in (Mode.STOPPED, Mode.WAITING, Mode.GETTING_UP):
            self.dropped = True

    def excuse(self, seconds):
        self.excused_until_s = max(self.excused_until_s, self.rig.robot.time_s + seconds)

    def halt(self):
        """Off the flat, one way of coming to rest gets the time to go wrong before anything else does."""
        if self.flat:
            return
        way = self.rng.choice(
            ["stand", "lie_down", "let go", "low_battery", "hot_motor", "bad_lidar", "clip"]
        )
        self.tally[f"halt: {way}"] += 1
        if way in REQUESTS:
            self.request(way)
        elif way in FAULTS:
            self.inject({**_fault(self.rng, way), "for_s": 5.0})
        elif way == "clip":
            self.perform()
        self.run(self.rng.choice([1.0, 3.0, 6.0]))

    def check_writers(self, we_wrote):
        robot = self.rig.robot
        if not (we_wrote and (robot.firmware.mode or robot.schedule.conditions.second_writer)):
            self.alone_s = robot.time_s
        self.longest_fight_s = max(self.longest_fight_s, robot.time_s - self.alone_s)
        assert self.longest_fight_s <= 0.1, "two writers for over 100 ms"

    def judge_call(self, service, api_id, parameter="{}"):
        """By the physics, not by the sensors."""
        robot, before = self.rig.robot, self.rig.robot.firmware.mode
        reply = self.call(service, api_id, parameter)
        if service == MOTION_SWITCHER and robot.firmware.mode != before:
            event, truth = "release" if before else "hand-back", robot.truth()
            low = truth.position_m[2] < 0.16 if self.flat else truth.q[2::3].max() < -2.3
            still = low and abs(truth.dq).max() < 1 and abs(truth.lin_vel).max() < 0.2
            unforeseeable = robot.time_s - self.handled_s <= LIMITS.stale_state_s
            assert still or unforeseeable, f"a {event} of a robot that does not lie still"
            self.tally[event if still else f"{event} in the instant of a blow"] += 1
        return reply

    def find_the_way_back(self):
        """With the faults gone, an operator who does as the status says gets the robot walking."""
        rig, self.velocity = self.rig, (0.0, 0.0, 0.0)
        rig.robot.inject({"kind": "clear"})
        rig.core.select(self.policy)
        rig.guard_runs, start_s, hopeful_s = True, rig.robot.time_s, rig.robot.time_s
        self.cancel()
        self.run(0.15)
        while rig.mode is not Mode.WALKING:
            rig.core.select(self.policy)
            now = rig.now
            assert rig.robot.time_s < start_s + 40, (
                f"a dead end: {now.mode.value}: {now.reason}: {now.advice}"
            )
            helpless = lying.CURE in now.advice + now.reason and now.next_request != "get_up"
            # The built-in controller has it on the stairs, and the status says to get it off them.
            stranded = now.mode is Mode.WAITING and (helpless or "steep ground" in now.advice)
            stranded &= abs(rig.robot.body.position_m[0]) > 0.5 and not self.flat
            helpless |= stranded
            hopeful_s = hopeful_s if helpless else rig.robot.time_s
            if helpless and max(self.handled_s + 2, hopeful_s) < rig.robot.time_s - 1:
                self.inject({"kind": "upright"})
            elif now.next_request and not stranded:
                rig.ask(now.next_request)
                rig.auditor.latched = False
            self.run(0.05)
        self.tally["walked again"] += 1

    def check_performances(self):
        mode, under_way = self.rig.mode, [each for each in self.performances if each.result is None]
        assert len(under_way) <= 1, "two clips are under way"
        assert under_way or mode is not Mode.PERFORMING, "a clip plays that nobody is waiting for"
        assert not under_way or self.rig.core.machine.driving, "a clip outlived a stop, or lying down"
        for each in under_way:
            assert not each.cancelled or each.duration_s - each.elapsed_s < 2.5, "a cancel was not heeded"

    def perform(self):
        performance = Performance(str(self.rng.choice(["bow", "wave", "hop", "trot"])))
        if self.rig.core.perform(performance, _clip(performance.source)).accepted:
            self.performances.append(performance)

    def cancel(self):
        if self.performances:
            self.performances[-1].cancel()

    def inject(self, fault):
        self.tally[f"fault: {fault['kind']}"] += 1
        if fault["kind"] in ("push", "flip", "upright"):
            self.handled_s = self.rig.robot.time_s
        if fault["kind"] not in _HARMLESS:
            self.excuse(fault.get("for_s", 0) + 3)
        self.rig.robot.inject(fault)

    def fault(self):
        self.inject(_fault(self.rng, self.rng.choice([kind for kind in FAULTS if kind != "upright"])))

    def reboot(self):
        self.inject(_fault(self.rng, "reboot"))
        self.run(self.rng.choice([0.1, 1.0]))

    def give_back(self):
        """As soon as it is accepted, which is the worst moment."""
        self.rig.robot.firmware.released_for_s = math.inf
        self.request(str(self.rng.choice(["lie_down", "estop"])))
        self.request("reset_estop")
        for _ in range(self.rng.choice([3, 60])):
            if self.rig.core.request("hand_back").accepted or self.rig.mode is Mode.WAITING:
                break
            self.run(0.05)

    def take(self):
        self.request("reset_estop")
        self.request("take_over")

    def get_up(self):
        self.request("reset_estop")
        self.request("get_up")
        self.run(0.35)

    def request(self, name=None):
        name = name or str(self.rng.choice(REQUESTS))
        accepted = self.rig.core.request(name).accepted
        self.tally[f"request: {name}, {'accepted' if accepted else 'refused'}"] += 1
        assert name != "estop" or self.rig.mode is Mode.STOPPED
        self.rig.auditor.latched = self.rig.mode is Mode.STOPPED

    def press(self):
        self.rig.robot.inject({"kind": "remote", "keys": str(self.rng.choice(_CHORDS)), "for_s": 0.05})

    def steer(self):
        self.velocity = tuple(self.rng.choice(_SPEEDS, 3))

    def recover(self):
        self.rig.robot.inject({"kind": "clear"})
        self.run(0.15)
        self.rig.core.request("reset_estop")
        self.rig.core.request("stand")
        self.run(0.45)

    def freeze_controller(self):
        rig, duration_s = self.rig, self.rng.choice([0.02, 0.05, 0.09, 0.2])
        fatal = duration_s > LIMITS.overrun_s and rig.core.ownership.ours
        rig.controller_runs = False
        self.excuse(3)
        self.run(duration_s)
        rig.controller_runs = True
        if fatal and rig.core.machine.driving:
            rig.auditor.latched = True
            self.run(0.002)
            assert rig.mode is Mode.STOPPED

    def freeze_guard(self):
        self.rig.guard_runs = not self.rig.guard_runs

    def pull_cable(self):
        self.rig.link.cut = True
        self.excuse(3)
        self.run(self.rng.choice([0.02, 0.2, 0.7]))
        self.rig.link.cut = False

    def swap(self):
        self.rig.core.select(PolicyRunner(standing_bundle(), LIMITS))
        self.excuse(3)


_prepared, _IN_A_ROW = {}, 5


def _play_in_fork(first):
    """Each fork has its own copy of a prepared rig, and each sequence goes on where the last ended."""
    start = (STARTS + PLACES)[first // _IN_A_ROW % len(STARTS + PLACES)]
    rig, tally = _prepared[start], collections.Counter()
    try:
        for seed in range(first, first + _IN_A_ROW):
            if start in PLACES and abs(rig.robot.body.position_m[:2]).max() < 0.3:  # It was carried back.
                _walk_to(rig, start)
            tally.update(Sequence(rig, seed).play())
        return tally
    except Exception as error:
        print(f"seed {seed}: {error!r}", file=sys.stderr, flush=True)
        return tally + collections.Counter({f"FAILED seed {seed}: {error!r}": 1, "failures": 1})


def main(count, processes=1, period_ms=2, first_seed=0):
    _prepared.update({start: prepare(start, period_ms) for start in {*STARTS, *PLACES}})
    gc.freeze()  # A collection in each fork would copy all of this process's memory.
    total = collections.Counter(failures=0)
    with multiprocessing.get_context("fork").Pool(processes, maxtasksperchild=1) as pool:
        seeds = range(first_seed, first_seed + count, _IN_A_ROW)
        for done, tally in enumerate(pool.imap_unordered(_play_in_fork, seeds), 1):
            total.update(tally)
            if done % 20 == 0:
                print(f"{done * _IN_A_ROW} played, {total['failures']} failed", file=sys.stderr)
    print(json.dumps(total, indent=1, sort_keys=True))
    return bool(total["failures"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

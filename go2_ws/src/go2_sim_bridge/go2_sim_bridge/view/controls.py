"""Turns keys, gamepads and the panel into calls on the controller."""

from __future__ import annotations

import contextlib
import math
import time
from functools import partial
from typing import Callable, Sequence

from go2_policy.errors import Go2Error
from go2_policy.motion.files import shipped_clips
from go2_policy.operator.buttons import Buttons
from go2_policy.operator.command_ranges import CommandRange
from go2_policy.pipeline.commands import COMMAND_NAMES, COMMANDS, TIMING, Command
from go2_policy.robot.falls import tipped
from go2_policy.safety.lying import FLAT_BELLY_RAD
from go2_policy.status.modes import Answer
from go2_policy.wire.remote import Key, Remote
from go2_sim_bridge.view.fault_panel import FaultPanel
from go2_sim_bridge.view.goal import Goal, Place
from go2_sim_bridge.view.pages import Event, Tab
from go2_sim_bridge.view.panel import Group, Row, buttons, choice, key_help, number, operate, switch
from go2_sim_bridge.view.source import Report, RobotSource, Sample, policy_label
from go2_sim_bridge.view.steering import AXES, STEERING_KEYS, Steering, span

_ACTIONS = {
    "Escape": "estop", "KeyX": "estop", "KeyR": "reset_estop", "Space": "halt", "KeyG": "next_gait",
    "Digit1": "lie_down", "Digit2": "stand", "Digit3": "walk", "Digit4": "get_up", "KeyP": "next_policy",
    "Pad1": "estop",
}  # fmt: skip
KEYS = (*STEERING_KEYS, *_ACTIONS)
_HELP = {
    "W S ↑ ↓": "hold to go forward, back",
    "A D": "hold to go sideways",
    "Q E ← →": "hold to turn",
    "Click": "walk to that place",
    "Shift": "hold for full speed",
    "Space": "halt, and stay up",
    "1 2 3": "lie down, stand, walk",
    "4": "get up after a fall",
    "G P": "next gait, next policy",
    "X Esc": "stop: the motors go soft, and the robot drops",
    "R": "reset after a stop",
}
_PAD = {
    0: Key.A, 1: Key.B, 2: Key.X, 3: Key.Y, 4: Key.L1, 5: Key.R1, 6: Key.L2, 7: Key.R2,
    8: Key.SELECT, 9: Key.START, 12: Key.UP, 14: Key.LEFT, 15: Key.RIGHT,
}  # fmt: skip
_LABELS = {"reset_estop": "Reset stop", "allow_cmd_vel": "Allow steering", "deny_cmd_vel": "Deny steering"}
_UNITS = {"vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s", "frequency": "Hz", "pitch": "rad", "roll": "rad"}
_UNITS.update(dict.fromkeys(("body_height", "swing_height", "stance_width", "stance_length"), "m"))
_ENDS_MOTION = ("halt", "estop", "stand", "lie_down")
_PERMISSIONS = ("allow_cmd_vel", "deny_cmd_vel")
_AT_REST = ("waiting", "passive", "stopped")
_NOTICE_S, _SETTLE_S, _ROCKING_S = 4.0, 1.0, 5.0
_MOST_BUTTONS = 6
_OLD = "the picture is old"
_NOT_WALKING = "it steers only while it walks"


def _label(action: str) -> str:
    return _LABELS.get(action, action.replace("_", " ").capitalize())


def _with_unit(command: str) -> str:
    return ", ".join(filter(None, (command.replace("_", " "), _UNITS.get(command))))


_NEEDS_A_PICTURE = ("Perform", *map(_with_unit, AXES))


class Controls:
    """Call `update` first, and then for each frame."""

    def __init__(self, source: RobotSource, simulated: bool) -> None:
        self._source, self._steering = source, Steering(source)
        self._faults = FaultPanel(self._inject) if simulated else None
        self._pads: dict[Tab, Buttons] = {}
        self._chosen: dict[str, float] = {}  # The commands that are not velocities.
        self._sent_s = 0.0
        self._clips, self._clip = shipped_clips(), "bow"
        self._notice, self._notice_s = "", -_NOTICE_S
        self._sample: Sample | None = None
        self._clicks_steer, self._tumbled_s = simulated, -math.inf
        self._get_up_by_s: float | None = None

    @property
    def goal(self) -> Goal | None:
        return self._steering.goal

    def update(
        self, report: Report, tabs: Sequence[Tab], events: Sequence[Event], clicked_m: Place | None = None
    ) -> None:
        """`clicked_m` is a place on the ground."""
        self._report = report
        self._follow(report)
        if self._faults:
            self._faults.see(report)
        actions = [_ACTIONS.get(event.name) for event in events if event.value is None] + self._combinations(
            tabs
        )
        if "estop" in actions:
            actions, events = ["estop"], []
        elif clicked_m and self._clicks_steer:
            self._go_to(clicked_m, tabs)
        for event in events:
            if event.value is not None:
                self._operate(event)
        for action in filter(None, actions):
            self._act(action)
        self._steering.update(tabs, report.dials, walking=report.line.mode == "walking")
        if self._steering.deserted and self._chosen.keys() - set(COMMAND_NAMES):
            self._end_skill()
        self._get_up_when_still()

    def lines(self) -> list[str]:
        """For the banner."""
        mode, clip = self._report.line.mode, self._report.clip
        return [
            f"{'performing' if mode == 'performing' else 'preparing'} {clip}: Halt cancels it"
            if clip
            else "",
            f"{self.goal.left_m:.1f} m to go: Halt cancels it" if self.goal else "",
            "it gets up as soon as it lies still: Halt cancels it" if self._get_up_by_s else "",
            _NOT_WALKING if self._steering.asked and mode != "walking" else "",
            "let go of the key or stick, and it steers again" if self._steering.barred else "",
            self._notice if time.monotonic() - self._notice_s < _NOTICE_S else "",
        ]

    def next_step(self) -> str:
        """The label of a button that will be accepted, and leads towards walking."""
        return _label(self._next_action())

    def panel(self) -> list[Group]:
        report = self._report
        gaits = {gait: partial(self._choose_gait, gait) for gait in report.line.gaits}
        requests = ["reset_estop", "get_up", *(["set_upright"] if self._faults else _PERMISSIONS)]
        drive = [self._buttons("lie_down", "stand", "walk"), self._buttons(*requests), key_help(_HELP)]
        if report.has_lidar:
            drive.insert(2, self._buttons("ignore_obstacles", "heed_obstacles"))
        speed = [buttons("Gait", gaits, marked=report.line.gait)] if gaits else []
        if len(policies := report.line.policies) > 1:
            names = list(map(policy_label, policies))
            labels = dict(zip(policies, names if len(set(names)) == len(names) else policies))
            choose = {label: partial(self._choose_policy, policy) for policy, label in labels.items()}
            speed.insert(0, buttons("Policy", choose, marked=labels.get(report.line.policy, "")))
        speed += [
            number(
                _with_unit(axis), *span(report.dials, axis), value, partial(self._set_speed, axis), moves=True
            )
            for axis, value in self._steering.sliders.items()
            if any(span(report.dials, axis))
        ]
        posture = [
            number(_with_unit(name), *dial, partial(self._set_command, name))
            for name, dial in report.dials.items()
            if name in COMMAND_NAMES and name not in AXES and dial.lowest < dial.highest
        ]
        speed.append(switch("Click to go", self._clicks_steer, partial(setattr, self, "_clicks_steer")))
        if gaits or posture:
            speed.append(buttons("", {"Defaults": self._restore_defaults}))
        clips = [
            choice("Clip", self._clips, self._clip, partial(setattr, self, "_clip")),
            buttons("", {"Perform": lambda: self._tell(self._source.perform(self._clip))}),
        ]
        return [
            Group("Drive", drive),
            Group("Skill", [self._own_row(name, dial) for name, dial in self._own_dials().items()]),
            Group("Gait and speed", speed),
            Group("Posture and stride", posture, open=False),
            Group("Clips", clips, open=False),
            *(self._faults.groups(report) if self._faults else ()),
        ]

    def _buttons(self, *actions: str) -> Row:
        return buttons("", {_label(action): partial(self._act, action) for action in actions})

    def _own_dials(self) -> dict[str, CommandRange]:
        """Those of plugins' commands."""
        return {name: dial for name, dial in self._report.dials.items() if name not in COMMAND_NAMES}

    def _own_row(self, name: str, dial: CommandRange) -> Row:
        act, values = partial(self._set_command, name), range(round(dial.lowest), round(dial.highest) + 1)
        with contextlib.suppress(Go2Error):  # This computer may lack the plugin. Using the row says so.
            if COMMANDS.find(name).whole and len(values) <= _MOST_BUTTONS:
                return buttons(_with_unit(name), {str(x): partial(act, x) for x in values}, f"{dial.value:g}")
        return number(_with_unit(name), *dial, act, moves=True)

    def _next_action(self) -> str:
        report, line = self._report, self._report.line
        if self._get_up_by_s:
            return ""
        if self._faults and line.mode in _AT_REST and report.faults:
            return "clear_faults"
        if line.fallen and (line.next_request == "reset_estop" or self._rocks()):
            return "get_up"
        leans = line.fallen or (self._sample and tipped(self._sample.qpos[3:7], FLAT_BELLY_RAD))
        if self._faults and line.mode in _AT_REST and leans and line.advice and not line.next_request:
            return "set_upright"
        return line.next_request

    def _rocks(self) -> bool:
        """The controller's verdict comes later than the samples, so it is given a moment."""
        line, now_s = self._report.line, self._sample.time_s if self._sample else 0.0
        return line.mode == "passive" and not line.next_request and 0 <= now_s - self._tumbled_s < _SETTLE_S

    def _take_next_step(self) -> None:
        """Get up is offered before the controller would accept it, and sees to what comes first."""
        action, line = self._next_action(), self._report.line
        if action != "get_up" or line.next_request == "get_up":
            return self._act(action)
        if line.mode == "stopped":
            self._act("reset_estop")
        self._get_up_by_s = time.monotonic() + _ROCKING_S

    def _get_up_when_still(self) -> None:
        if not self._get_up_by_s:
            return
        line, left_s = self._report.line, self._get_up_by_s - time.monotonic()
        if self._steering.deserted or (line.mode != "passive" and left_s < _ROCKING_S - _SETTLE_S):
            self._get_up_by_s = None
        elif line.mode == "passive" and (not self._rocks() or left_s < 0):
            self._act("get_up")

    def _go_to(self, place_m: Place, tabs: Sequence[Tab]) -> None:
        try:
            if self._sample is None or not all(tab.steers for tab in tabs):  # A click does not name its tab.
                raise Go2Error(_OLD)
            if self._report.line.mode != "walking":
                raise Go2Error(_NOT_WALKING)
            if not all(span(self._report.dials, axis)[1] for axis in ("vx", "yaw_rate")):
                raise Go2Error("this policy does not walk and turn")
            self._steering.head_for(Goal(place_m, self._sample))
            self._tell(Answer(True, ""))
        except Go2Error as error:
            self._tell(Answer(False, str(error)))

    def _combinations(self, tabs: Sequence[Tab]) -> list[str | None]:
        self._pads = {tab: self._pads.get(tab) or Buttons() for tab in tabs}
        asked = []
        for tab, pad in self._pads.items():
            keys = Key(sum({_PAD.get(button, 0) for button in tab.input.buttons}))
            request = pad.press(Remote(keys))
            asked.append("estop" if keys & Key.B else request)
        return asked

    def _operate(self, event: Event) -> None:
        try:
            if not event.tab.steers and event.name in (
                *_NEEDS_A_PICTURE,
                *map(_with_unit, self._own_dials()),
            ):
                raise Go2Error(_OLD)
            if event.name != "next":
                operate(self.panel(), event.name, event.value)
            elif event.value and event.value == self.next_step():  # The page may be behind.
                self._take_next_step()
        except Go2Error as error:
            self._tell(Answer(False, str(error)))

    def _act(self, action: str) -> None:
        line, self._get_up_by_s = self._report.line, None
        if action in _ENDS_MOTION:
            self._steering.halt()
        if action == "halt" and line.mode == "walking" and self._own_dials():
            self._end_skill()
        if action in (*_ENDS_MOTION, "walk"):
            self._source.cancel_clip()
        if action in ("next_gait", "previous_gait"):
            self._cycle(line.gaits, line.gait, 1 if action == "next_gait" else -1, self._choose_gait)
        elif action == "next_policy":
            self._cycle(line.policies, line.policy, 1, self._choose_policy)
        elif action == "clear_faults":
            self._inject({"kind": "clear"})
        elif action == "set_upright":
            if line.mode not in _AT_REST:
                self._act("estop")
            self._inject({"kind": "upright"})
        elif action != "halt":
            self._tell(self._source.request("allow_cmd_vel" if action == "toggle_cmd_vel" else action))

    def _cycle(self, names: Sequence[str], now: str, step: int, choose: Callable[[str], None]) -> None:
        if set(names) <= {now}:
            self._tell(Answer(False, "there is no other to choose"))
        else:
            choose(names[((names.index(now) if now in names else 0) + step) % len(names)])

    def _tell(self, answer: Answer, verdict: str = "refused") -> None:
        """A refusal shows for a few seconds, or until something is accepted."""
        self._notice = "" if answer.accepted else f"{verdict}: {answer.message}"
        self._notice_s = time.monotonic()

    def _inject(self, fault: dict[str, object]) -> None:
        self._tell(self._source.inject(fault))

    def _set_speed(self, axis: str, value: float) -> None:
        if value and self._report.line.mode != "walking":
            raise Go2Error(_NOT_WALKING)
        self._steering.sliders[axis], self._steering.goal = value, None

    def _set_command(self, name: str, value: float) -> None:
        self._chosen[name] = value
        self._send(self._report.line.gait)

    def _choose_gait(self, gait: str) -> None:
        self._chosen = {name: x for name, x in self._chosen.items() if name not in COMMAND_NAMES[TIMING]}
        self._send(gait)

    def _choose_policy(self, policy: str) -> None:
        self._tell(self._source.select_policy(policy))

    def _end_skill(self) -> None:
        self._chosen = {name: x for name, x in self._chosen.items() if name in COMMAND_NAMES}
        self._send(self._report.line.gait)

    def _restore_defaults(self) -> None:
        self._chosen = {}
        self._send("")

    def _send(self, gait: str) -> None:
        self._tell(self._source.set_gait(Command(gait=gait or None, **self._chosen)))
        self._sent_s = time.monotonic()

    def _follow(self, report: Report) -> None:
        """Say how a clip or a goal ended, and forget a command that somebody else has changed since."""
        if report.samples:
            self._sample = report.samples[-1]
            if any(sample.tumbling for sample in report.samples):
                self._tumbled_s = self._sample.time_s
            try:
                self._steering.see(self._sample)
            except Go2Error as error:
                self._tell(Answer(False, "; ".join((str(error), *report.line.warnings))), "gave up")
        if report.performed:
            self._tell(report.performed, "not played")
        if self._chosen and time.monotonic() - self._sent_s > _SETTLE_S:
            now = {name: dial.value for name, dial in report.dials.items()}
            self._chosen = {name: x for name, x in self._chosen.items() if now.get(name) == x}

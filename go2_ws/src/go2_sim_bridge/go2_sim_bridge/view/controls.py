"""Turns keys, gamepads and widgets into calls on the controller."""

from __future__ import annotations

import functools
import time
from typing import Any, Callable

import numpy as np

from go2_policy.control.status import Answer
from go2_policy.link.remote import Key, Remote
from go2_policy.motion.files import shipped_clips
from go2_policy.operator.buttons import Buttons
from go2_policy.pipeline.commands import COMMAND_NAMES, TIMING, TWIST, Command
from go2_sim_bridge.view.pages import Hands, Pages
from go2_sim_bridge.view.source import Report, Source
from go2_sim_bridge.view.widgets import Widgets

_STEERING = {
    "KeyW": (1, 0, 0), "KeyS": (-1, 0, 0), "KeyA": (0, 1, 0), "KeyD": (0, -1, 0),
    "KeyQ": (0, 0, 1), "KeyE": (0, 0, -1),
    "ArrowUp": (1, 0, 0), "ArrowDown": (-1, 0, 0), "ArrowLeft": (0, 0, 1), "ArrowRight": (0, 0, -1),
}  # fmt: skip
_ACTIONS = {
    "Escape": "estop", "KeyX": "estop", "KeyR": "reset_estop", "Space": "halt", "KeyG": "next_gait",
    "Digit1": "lie_down", "Digit2": "stand", "Digit3": "walk",
}  # fmt: skip
_FAST = ("ShiftLeft", "ShiftRight")
KEYS = (*_STEERING, *_ACTIONS, *_FAST)

_PAD = {
    0: Key.A, 1: Key.B, 2: Key.X, 3: Key.Y, 4: Key.L1, 5: Key.R1, 6: Key.L2, 7: Key.R2,
    8: Key.SELECT, 9: Key.START, 14: Key.LEFT, 15: Key.RIGHT,
}  # fmt: skip
_DEAD_ZONE, _KEY_SHARE = 0.15, 0.5
_NOTICE_S = 4.0
_TWIST = COMMAND_NAMES[TWIST]
_UNITS = {"vx": "m/s", "vy": "m/s", "yaw_rate": "rad/s", "frequency": "Hz", "pitch": "rad", "roll": "rad"}
_UNITS.update(dict.fromkeys(("body_height", "swing_height", "stance_width", "stance_length"), "m"))
_HELP = "Hold **W S** ahead, **A D** sideways, **Q E** to turn, **Shift** for speed. **X** stops."


def _shares(hands: Hands) -> np.ndarray:
    """How much of the trained vx, vy and yaw rate a tab asks for, each from -1 to 1."""
    keyed = sum((np.array(_STEERING[key]) for key in hands.held if key in _STEERING), np.zeros(3)).clip(-1, 1)
    if keyed.any() or len(hands.axes) < 3:
        return keyed * (1.0 if set(_FAST) & set(hands.held) else _KEY_SHARE)
    sticks = -np.array(hands.axes)[[1, 0, 2]]
    return np.sign(sticks) * ((np.abs(sticks) - _DEAD_ZONE) / (1 - _DEAD_ZONE)).clip(0, 1)


class Controls:
    """Keys and sticks steer while they are held. Sliders steer until a halt, or until any tab goes."""

    def __init__(self, widgets: Widgets, pages: Pages, source: Source, simulated: bool) -> None:
        self._widgets, self._pages, self._source = widgets, pages, source
        self._pads: dict[object, Buttons] = {}
        self._chosen: dict[str, float] = {}  # Of the sliders that are not velocities.
        self._sliders: dict[str, Any] = {}
        self._made: list[Any] = []
        self._made_for: object = None
        self._steering = False
        self._notice, self._notice_s = "", -_NOTICE_S
        rows = {"Pose": {"Lie down": "lie_down", "Stand": "stand", "Walk": "walk"}}
        rows["Control"] = {"Halt": "halt", "Reset stop": "reset_estop"}
        if not simulated:
            rows["cmd_vel"] = {"Allow": "allow_cmd_vel", "Deny": "deny_cmd_vel"}
        for label, row in rows.items():
            widgets.buttons(label, {text: functools.partial(self._act, name) for text, name in row.items()})
        clip = widgets.gui.add_dropdown("Clip", shipped_clips(), initial_value="bow", hint="Stand cancels it")
        widgets.buttons("", {"Perform": lambda: self.tell(source.perform(clip.value))})
        self._performed: Answer | None = None
        widgets.gui.add_markdown(_HELP)
        self._folder = widgets.gui.add_folder("Commands")

    @property
    def notice(self) -> str:
        """Why something was refused, for a few seconds."""
        return self._notice if time.monotonic() - self._notice_s < _NOTICE_S else ""

    def tell(self, answer: Answer, verdict: str = "refused") -> None:
        if not answer.accepted:
            self._notice, self._notice_s = f"{verdict}: {answer.message}", time.monotonic()

    def update(self, report: Report) -> None:
        self._report, tabs, presses = report, self._pages.attended(), self._pages.presses
        actions = [_ACTIONS.get(presses.popleft()) for _ in range(len(presses))]
        somebody_left = bool(self._pads.keys() - tabs.keys())
        self._pads = {tab: self._pads.get(tab) or Buttons() for tab in tabs}
        for tab, hands in tabs.items():
            keys = Key(sum({_PAD.get(number, 0) for number in hands.buttons}))
            chord = self._pads[tab].press(Remote(keys))
            actions.append("estop" if keys & Key.B else chord)
        for action in ["estop"] if "estop" in actions else filter(None, actions):
            self._act(action)
        if report.performed and report.performed != self._performed:
            self.tell(report.performed, "not played")
        self._performed = report.performed
        self._offer(report)
        self._widgets.run()
        shares = sum(map(_shares, tabs.values()), np.zeros(3)).clip(-1, 1)
        if somebody_left or not tabs or shares.any() or report.line.mode != "walking":
            self._centre()
        self._steer(shares)
        self._follow(report)

    def _act(self, action: str) -> None:
        line = self._report.line
        if action in ("halt", "estop", "stand", "lie_down"):
            self._centre()
        if action == "halt":
            self._source.set_velocity(0.0, 0.0, 0.0)
        elif action in ("next_gait", "previous_gait"):
            index = line.gaits.index(line.gait) if line.gait in line.gaits else 0
            if line.gaits:
                self._choose_gait(
                    line.gaits[(index + (1 if action == "next_gait" else -1)) % len(line.gaits)]
                )
        else:
            self.tell(self._source.request("allow_cmd_vel" if action == "toggle_cmd_vel" else action))

    def _centre(self) -> None:
        for name in self._sliders.keys() & _TWIST:
            self._sliders[name].value = 0.0

    def _steer(self, shares: np.ndarray) -> None:
        twist = [0.0, 0.0, 0.0]
        for axis, (name, share) in enumerate(zip(_TWIST, shares.tolist())):
            if slider := self._sliders.get(name):
                twist[axis] = slider.value + abs(share) * (slider.max if share > 0 else slider.min)
        if self._steering or any(twist):  # Silent otherwise, so as not to fight another source.
            self._source.set_velocity(*twist)
        self._steering = any(twist)

    def _offer(self, report: Report) -> None:
        """Make the buttons and sliders for this policy, if it is a new one."""
        gaits = report.line.gaits
        made_for = gaits, {name: dial[:2] for name, dial in report.dials.items()}
        if made_for == self._made_for:
            return
        for widget in self._made:
            widget.remove()
        self._made_for, self._chosen, self._sliders, widgets = made_for, {}, {}, self._widgets
        with self._folder:
            choices: dict[str, Callable[[], object]] = {
                gait: functools.partial(self._choose_gait, gait) for gait in gaits
            }
            self._made = [widgets.buttons("Gait", choices)] if gaits else []
            for name, (low, high, _) in report.dials.items():
                if name in _TWIST:
                    low, high = min(low, 0.0), max(high, 0.0)
                if low < high:
                    label = ", ".join(filter(None, (name.replace("_", " "), _UNITS.get(name))))
                    slider = widgets.gui.add_slider(
                        label, low, high, 0.01, min(max(0.0, low), high), marks=()
                    )
                    self._sliders[name] = widgets.on(slider, functools.partial(self._slide, name))
            if self._sliders.keys() - _TWIST:
                self._made.append(widgets.buttons("", {"Defaults": self._forget}))
        self._made += self._sliders.values()

    def _slide(self, name: str, value: float) -> None:
        if name not in _TWIST:
            self._chosen[name] = value
            self._send(self._report.line.gait)

    def _choose_gait(self, gait: str) -> None:
        self._chosen = {name: x for name, x in self._chosen.items() if name not in COMMAND_NAMES[TIMING]}
        self._send(gait)

    def _forget(self) -> None:
        self._chosen = {}
        self._send(self._report.line.gait)

    def _send(self, gait: str) -> None:
        self.tell(self._source.set_gait(Command(gait=gait or None, **self._chosen)))

    def _follow(self, report: Report) -> None:
        """Show what the policy gets: a default may vary with speed, and others may set it too."""
        for name, slider in self._sliders.items():
            if name not in _TWIST and not self._widgets.in_hand(slider):
                value = report.dials[name].value
                slider.value = round(value, 3)
                if abs(self._chosen.get(name, value) - value) > 1e-6:
                    del self._chosen[name]

"""Plays recordings in the browser."""

from __future__ import annotations

import contextlib
import copy
import functools
import threading
from typing import Any, Callable, Sequence

import numpy as np
import viser

from go2_policy.errors import Go2Error
from go2_sim_bridge.view import FIRST_PORT, video
from go2_sim_bridge.view.pages import Pages
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.scene import Scene
from go2_sim_bridge.view.server import announce, serving
from go2_sim_bridge.view.stage import Stage
from go2_sim_bridge.view.widgets import Widgets, frames

_SPEEDS = (0.001, 1000.0)
_SWITCHES = {"KeyB": "reverse", "KeyL": "loop", "KeyI": "in_place"}
_KEYS = ("Space", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "KeyR", "KeyC", *_SWITCHES)
_HELP = "**Space** pause · **← →** step · **↑ ↓** speed · **B** backwards · **L** loop · **R** restart"
_HELP += " · **C** contacts · **I** in place"


class Player:
    def __init__(self, server: viser.ViserServer, pages: Pages, playhead: Playhead) -> None:
        self._server, self._pages, self._head = server, pages, playhead
        names = [recording.name for recording in playhead.recordings]
        self._title = names[0] if len(names) == 1 else f"{len(names)} recordings"
        self._stage = Stage(robots=len(names), props=[recording.prop for recording in playhead.recordings])
        self._scene = Scene(server, self._stage, distance=len(names) ** 0.5)
        self._labels = self._scene.add_labels(names if len(names) > 1 else [])
        self._widgets = Widgets(server.gui)
        self._notice = ""
        self._keys: dict[str, Callable[[], object]] = {
            "Space": playhead.toggle,
            "ArrowLeft": lambda: playhead.step(-1),
            "ArrowRight": lambda: playhead.step(1),
            "ArrowUp": lambda: self._set("speed", playhead.speed * 2),
            "ArrowDown": lambda: self._set("speed", playhead.speed / 2),
            "KeyR": playhead.restart,
            "KeyC": lambda: setattr(self._contacts, "value", not self._contacts.value),
            **{key: functools.partial(self._flip, name) for key, name in _SWITCHES.items()},
        }
        self._add_widgets(server.gui)

    def _add_widgets(self, gui: viser.GuiApi) -> None:
        widgets, keys, head = self._widgets, self._keys, self._head
        widgets.buttons("Play", {"Play / pause": head.toggle, "Restart": head.restart})
        widgets.buttons("Step", {"Back": keys["ArrowLeft"], "Forward": keys["ArrowRight"]})
        self._settings: dict[str, Any] = {
            "time_s": gui.add_slider("Time, s", 0.0, max(head.duration_s, 0.001), 0.001, 0.0),
            "speed": gui.add_number("Speed", float(head.speed), step=0.001),
            "reverse": gui.add_checkbox("Backwards", head.reverse),
            "loop": gui.add_checkbox("Loop", head.loop),
            "in_place": gui.add_checkbox("In place", head.in_place),
        }
        for name, widget in self._settings.items():
            widgets.on(widget, functools.partial(self._set, name))
        self._contacts = gui.add_checkbox("Contacts", True)
        self._export = widgets.on(gui.add_button_group("Save video", video.formats()), self._start_export)
        self._exporting = threading.Lock()
        gui.add_markdown(_HELP)

    def _set(self, name: str, value: float) -> None:
        if name == "time_s":
            self._head.playing = False
            self._head.seek(value)
        else:
            setattr(self._head, name, float(np.clip(value, *_SPEEDS)) if name == "speed" else value)

    def _flip(self, name: str) -> None:
        self._set(name, not getattr(self._head, name))

    def _start_export(self, ending: str) -> None:
        if self._exporting.acquire(blocking=False):
            self._notice = "making the video"
            threading.Thread(
                target=self._send_video, args=(copy.copy(self._head), ending), daemon=True
            ).start()

    def _send_video(self, playhead: Playhead, ending: str) -> None:
        try:
            self._server.send_file_download(
                f"go2{ending}", video.film(playhead, ending), save_immediately=True
            )
            self._notice = ""
        except Go2Error as error:
            self._notice = str(error)
        finally:
            self._exporting.release()

    def update(self, dt_s: float) -> None:
        head, presses = self._head, self._pages.presses
        if not self._pages.open:
            return
        head.advance(dt_s)
        self._widgets.run()
        while presses:
            self._keys.get(presses.popleft(), lambda: None)()
        poses, contacts = head.poses()
        self._stage.pose(np.append(poses, head.boxes()), contacts & self._contacts.value)
        self._scene.draw(poses[:, :3].mean(0), dt_s, self._pages.all_have_gpus)
        for label, pose in zip(self._labels, poses):
            label.position = pose[:3] + np.array([0.0, 0.0, 0.15])
        for name, widget in self._settings.items():
            if not self._widgets.in_hand(widget):
                widget.value = round(getattr(head, name), 3)
        motion = f"{-head.speed if head.reverse else head.speed:g}×" if head.playing else "paused"
        self._pages.show(
            self._title, [f"{head.time_s:.3f} of {head.duration_s:.3f} s, {motion}", self._notice]
        )


def play(recordings: Sequence[Recording], port: int | None = None) -> None:
    show(Playhead(recordings), port)


def show(playhead: Playhead, port: int | None = None) -> None:
    """Until Ctrl-C. The page's address goes to stderr."""
    pages = Pages(_KEYS)
    with contextlib.suppress(KeyboardInterrupt), serving(
        pages, FIRST_PORT if port is None else port
    ) as server:
        player = Player(server, pages, playhead)
        announce(server)
        for dt_s in frames():
            player.update(dt_s)

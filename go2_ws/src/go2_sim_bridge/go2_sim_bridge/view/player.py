"""Plays recordings in the browser."""

from __future__ import annotations

import contextlib
import copy
import threading
from functools import partial
from typing import Callable, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_sim_bridge.view import FIRST_PORT, video
from go2_sim_bridge.view.pages import Event, Pages, Tab, frames
from go2_sim_bridge.view.panel import Banner, Group, buttons, key_help, number, operate, switch
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.scene import Drawing
from go2_sim_bridge.view.server import announce, serving
from go2_sim_bridge.view.stage import Stage

_SPEEDS = (0.001, 1000.0)
# Each switch's key, its label, and the playhead's attribute.
_SWITCHES = (
    ("KeyB", "Backwards", "reverse"), ("KeyL", "Loop", "loop"),
    ("KeyI", "In place", "in_place"), ("KeyC", "Contacts", "contacts"),
)  # fmt: skip
_HELP = {
    "Space": "pause, or play",
    "← →": "step by one sample",
    "↑ ↓": "double or halve the speed",
    "R": "restart",
    "B L I C": "the four switches",
}


class Player:
    """The keys, panel and banner of a playhead."""

    def __init__(self, playhead: Playhead) -> None:
        self._head, self._notice, self._formats = playhead, "", video.formats()
        self._asking = Tab()
        self._filming = threading.Lock()
        self._films: list[threading.Thread] = []
        self.keys: dict[str, Callable[[], object]] = {
            "Space": playhead.toggle,
            "ArrowLeft": partial(playhead.step, -1),
            "ArrowRight": partial(playhead.step, 1),
            "ArrowUp": lambda: self._set_speed(playhead.speed * 2),
            "ArrowDown": lambda: self._set_speed(playhead.speed / 2),
            "KeyR": playhead.restart,
            **{key: partial(self._flip, name) for key, _, name in _SWITCHES},
        }

    def handle(self, event: Event) -> None:
        self._asking, self._notice = event.tab, ""
        try:
            if event.value is not None:
                operate([self.panel()], event.name, event.value)
            elif event.name in self.keys:
                self.keys[event.name]()
        except Go2Error as error:
            self._notice = str(error)

    def banner(self) -> Banner:
        head, count = self._head, len(self._head.recordings)
        self._films = [film for film in self._films if film.is_alive()]
        motion = f"{-head.speed if head.reverse else head.speed:g}×" if head.playing else "paused"
        lines = [
            f"{head.time_s:.3f} of {head.duration_s:.3f} s, {motion}",
            f"videos still to make: {len(self._films)}" if self._films else "",
            self._notice,
        ]
        return Banner(head.recordings[0].name if count == 1 else f"{count} recordings", lines)

    def panel(self) -> Group:
        head, keys = self._head, self.keys
        rows = [
            buttons("", {"Play / pause": head.toggle, "Restart": head.restart}),
            buttons("Step", {"Back": keys["ArrowLeft"], "Forward": keys["ArrowRight"]}),
            number("Time, s", 0.0, head.duration_s, head.time_s, self._seek),
            number("Speed", *_SPEEDS, head.speed, self._set_speed, slider=False),
            *(switch(label, getattr(head, x), partial(setattr, head, x)) for _, label, x in _SWITCHES),
            buttons("Save video", {ending: partial(self._save, ending) for ending in self._formats}),
            key_help(_HELP),
        ]
        return Group("Play", rows)

    def _seek(self, time_s: float) -> None:
        self._head.playing = False
        self._head.seek(time_s)

    def _set_speed(self, speed: float) -> None:
        self._head.speed = float(np.clip(speed, *_SPEEDS))

    def _flip(self, name: str) -> None:
        setattr(self._head, name, not getattr(self._head, name))

    def _save(self, ending: str) -> None:
        order = self._asking, copy.copy(self._head), ending
        self._films.append(threading.Thread(target=self._film, args=order, daemon=True))
        self._films[-1].start()

    def _film(self, tab: Tab, playhead: Playhead, ending: str) -> None:
        with self._filming:
            try:
                tab.downloads.append((f"go2{ending}", video.film(playhead, ending)))
            except Go2Error as error:
                self._notice = str(error)


def play(recordings: Sequence[Recording], port: int | None = None) -> None:
    show(Playhead(recordings), port)


def show(playhead: Playhead, port: int | None = None) -> None:
    """Until Ctrl-C. The page's address goes to stderr."""
    player, recordings = Player(playhead), playhead.recordings
    pages = Pages(list(player.keys))
    with contextlib.suppress(KeyboardInterrupt), serving(
        pages, FIRST_PORT if port is None else port
    ) as server:
        stage = Stage(robots=len(recordings), props=[recording.prop for recording in recordings])
        scene = Drawing(server, stage, distance=len(recordings) ** 0.5)
        labels = scene.add_labels([recording.name for recording in recordings if len(recordings) > 1])
        announce(server)
        for dt_s in frames():
            if not pages.open:
                continue
            playhead.advance(dt_s)
            for event in pages.events():
                player.handle(event)
                operate([scene.camera()], event.name, event.value)
            poses, contacts = playhead.poses()
            stage.pose(np.append(poses, playhead.boxes()), contacts)
            scene.draw(poses[:, :3].mean(0), dt_s, pages.all_have_gpus)
            for label, pose in zip(labels, poses):
                label.position = pose[:3] + np.array([0.0, 0.0, 0.15])
            pages.show(player.banner(), [player.panel(), scene.camera()])

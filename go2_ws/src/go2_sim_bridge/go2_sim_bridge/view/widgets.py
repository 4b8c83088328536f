"""Brings what happens in viser's widgets onto the view's one thread."""

from __future__ import annotations

import time
from collections import deque
from typing import Any, Callable, Iterator

import viser

_FRAME_S = 1 / 30
_SETTLE_S = 1.0


class Widgets:
    def __init__(self, gui: viser.GuiApi) -> None:
        self.gui = gui
        self._actions: deque[Callable[[], object]] = deque()
        self._touched_s: dict[int, float] = {}

    def on(self, widget: Any, action: Callable[[Any], object]) -> Any:
        """Have `run` call `action` with the widget's value, when a person has clicked or changed it."""

        async def queue(event: viser.GuiEvent) -> None:  # As a coroutine, it keeps events in order.
            if event.client is not None:
                value, self._touched_s[id(widget)] = widget.value, time.monotonic()
                self._actions.append(lambda: action(value))

        (widget.on_click if hasattr(widget, "on_click") else widget.on_update)(queue)
        return widget

    def buttons(self, label: str, actions: dict[str, Callable[[], object]]) -> viser.GuiButtonGroupHandle:
        return self.on(self.gui.add_button_group(label, list(actions)), lambda name: actions[name]())

    def in_hand(self, widget: Any) -> bool:
        """Whether somebody has just changed it, so that its effect may be still to come."""
        return time.monotonic() - self._touched_s.get(id(widget), -_SETTLE_S) < _SETTLE_S

    def run(self) -> None:
        while self._actions:
            self._actions.popleft()()


def frames() -> Iterator[float]:
    """For ever, at the view's frame rate: the wall time since the last frame."""
    last_s = time.monotonic()
    while True:
        time.sleep(max(0.001, last_s + _FRAME_S - time.monotonic()))
        before_s, last_s = last_s, time.monotonic()
        yield last_s - before_s

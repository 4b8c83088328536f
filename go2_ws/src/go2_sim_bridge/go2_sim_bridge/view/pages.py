"""The open tabs: what they show, and what people do in them. `page.js` is the other end."""

from __future__ import annotations

import asyncio
import contextlib
import json
import math
import time
from collections import deque
from dataclasses import asdict, dataclass, field
from typing import Any, Iterator, NamedTuple, Sequence

from pydantic import BaseModel, Field, ValidationError
from typing_extensions import Annotated
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from go2_sim_bridge.view.panel import Banner, Group

SILENCE_S = 0.5
OLD_S = 1.0
_FRAME_S, _SEND_S = 1 / 30, 0.1


class Input(BaseModel):
    """What a tab reports ten times a second, and at each change.

    Attributes:
        held: The keys that are down, as `KeyboardEvent.code` names them.
        pressed: Those that have gone down since the last report. The stop button is Escape.
        changed: The name of each row that has been used since then, and its value.
        axes: The gamepad's, in the browser's standard layout.
        buttons: The numbers of its buttons that are down.
        gpu: It does not draw in software.
        drawn_s: The stamp of the scene on its screen, by our `time.monotonic`.
    """

    held: list[str] = []
    pressed: list[str] = []
    changed: list[tuple[str, bool | float | str]] = []
    axes: list[Annotated[float, Field(ge=-1, le=1)]] = []
    buttons: list[int] = []
    gpu: bool = False
    drawn_s: float = -math.inf


@dataclass(eq=False)
class Tab:
    """`downloads` holds the name and content of each file that is still to be sent to it."""

    input: Input = field(default_factory=Input)
    heard_s: float = -math.inf
    downloads: deque[tuple[str, bytes]] = field(default_factory=deque)

    @property
    def old(self) -> bool:
        """Its picture is out of date, whether the robot, this process or the browser is behind."""
        return not time.monotonic() - self.input.drawn_s < OLD_S


class Event(NamedTuple):
    """A row that has been used, or with no value, a key that has gone down."""

    tab: Tab
    name: str
    value: bool | float | str | None = None


class Pages:
    """`serve` runs on the server's thread, and the rest on the view's. Only a `live` picture can be old."""

    def __init__(self, keys: Sequence[str], live: bool = False) -> None:
        self._live = live
        self._tabs: list[Tab] = []
        self._events: deque[Event] = deque()
        self._parts: dict[str, Any] = {"keys": list(keys)}

    async def serve(self, connection: ServerConnection) -> None:
        tab = Tab()
        self._tabs = [*self._tabs, tab]
        sender = asyncio.create_task(self._send(connection, tab))
        try:
            with contextlib.suppress(ConnectionClosed, ValidationError):
                async for text in connection:
                    tab.input, tab.heard_s = Input.model_validate_json(text), time.monotonic()
                    self._events.extend(Event(tab, key) for key in tab.input.pressed)
                    self._events.extend(Event(tab, *change) for change in tab.input.changed)
        finally:
            sender.cancel()
            self._tabs = [other for other in self._tabs if other is not tab]

    async def _send(self, connection: ServerConnection, tab: Tab) -> None:
        """Only the newest of each part, so that a slow tab has no backlog to work through."""
        sent: dict[str, Any] = {}
        with contextlib.suppress(ConnectionClosed):
            while True:
                news = {name: part for name, part in self._parts.items() if part != sent.get(name)}
                sent.update(news)
                await connection.send(json.dumps({**news, "old": tab.old} if self._live else news))
                while tab.downloads:
                    name, content = tab.downloads.popleft()
                    await connection.send(json.dumps({"download": name}))
                    await connection.send(content)
                await asyncio.sleep(_SEND_S)

    @property
    def open(self) -> bool:
        return bool(self._tabs)

    @property
    def all_have_gpus(self) -> bool:
        return all(tab.input.gpu for tab in self._tabs)

    def attended(self) -> list[Tab]:
        """The tabs that are neither closed, hidden, frozen nor cut off."""
        return [tab for tab in self._tabs if time.monotonic() - tab.heard_s < SILENCE_S]

    def events(self) -> list[Event]:
        """Those since the last call."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def show(self, banner: Banner, panel: Sequence[Group], plots: Sequence[Group] = ()) -> None:
        self._parts = {
            **self._parts,
            "banner": asdict(banner),
            "panel": [group.shown() for group in panel if group.rows],
            "plots": [group.shown() for group in plots if group.rows],
        }


def frames() -> Iterator[float]:
    """For ever, at the view's frame rate: the wall time since the last frame."""
    last_s = time.monotonic()
    while True:
        time.sleep(max(0.001, last_s + _FRAME_S - time.monotonic()))
        before_s, last_s = last_s, time.monotonic()
        yield last_s - before_s

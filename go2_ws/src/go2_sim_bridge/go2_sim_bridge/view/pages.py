"""The open tabs: their keys and gamepads, and the banner that they show. `page.js` is the other end."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections import deque
from typing import Any, Sequence

from pydantic import BaseModel, Field, ValidationError
from typing_extensions import Annotated
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

SILENCE_S = 0.5


class Hands(BaseModel):
    """What a tab reports ten times a second, and at each change.

    Attributes:
        held: The keys that are down, as `KeyboardEvent.code` names them.
        pressed: Those that have gone down since the last report. The stop button is Escape.
        axes: The gamepad's, in the browser's standard layout.
        buttons: The numbers of its buttons that are down.
        gpu: It does not draw in software.
    """

    held: list[str] = []
    pressed: list[str] = []
    axes: list[Annotated[float, Field(ge=-1, le=1)]] = []
    buttons: list[int] = []
    gpu: bool = False


class Pages:
    """`serve` runs on the server's thread, and the rest on the view's.

    Attributes:
        presses: Keys that have gone down, for the view to take.
    """

    def __init__(self, keys: Sequence[str]) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.presses: deque[str] = deque()
        self._keys = list(keys)
        self._heard: dict[ServerConnection, tuple[float, Hands]] = {}
        self._banner = json.dumps({"keys": self._keys})

    async def serve(self, connection: ServerConnection) -> None:
        self._heard[connection] = (-SILENCE_S, Hands())
        try:
            with contextlib.suppress(ConnectionClosed, ValidationError):
                await connection.send(self._banner)
                async for text in connection:
                    hands = Hands.model_validate_json(text)
                    self.presses.extend(hands.pressed)
                    self._heard[connection] = (time.monotonic(), hands)
        finally:
            del self._heard[connection]

    @property
    def open(self) -> bool:
        return bool(self._heard)

    @property
    def all_have_gpus(self) -> bool:
        return all(hands.gpu for _, hands in self._heard.copy().values())

    def attended(self) -> dict[object, Hands]:
        """The tabs that are neither closed, hidden, frozen nor cut off."""
        since_s = time.monotonic() - SILENCE_S
        return {tab: hands for tab, (heard_s, hands) in self._heard.copy().items() if heard_s > since_s}

    def show(self, title: str, lines: Sequence[str], **flags: Any) -> None:
        """Set the banner, which is plain text. `alarm` colours it, and `stop` adds the stop button."""
        banner = json.dumps({"keys": self._keys, "title": title, "lines": list(filter(None, lines)), **flags})
        if banner != self._banner and self.loop:
            self._banner = banner
            self.loop.call_soon_threadsafe(broadcast, list(self._heard.copy()), banner)

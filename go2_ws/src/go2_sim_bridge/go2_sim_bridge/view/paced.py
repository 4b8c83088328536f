"""Back-pressure for a socket to a page."""

from __future__ import annotations

import asyncio
from typing import Any

from websockets.asyncio.server import ServerConnection

# What a page answers to each message that it has taken: as text, and as viser's worker packs that.
_RECEIPTS = ("taken", b"\xa5taken")


class Paced:
    """A connection whose `send` returns once the page is ready for more. Somebody must be in `recv`.

    A browser accepts messages far faster than a slow page works through them, so TCP holds nothing back.
    The sender waits after a message, not before it, and so makes the next one from the newest state.
    """

    def __init__(self, connection: ServerConnection, most_unanswered: int = 1) -> None:
        self._connection, self._most_unanswered = connection, most_unanswered
        self._unanswered, self._answered = 0, asyncio.Event()

    async def send(self, message: str | bytes) -> None:
        self._unanswered += 1
        await self._connection.send(message)
        while self._unanswered >= self._most_unanswered:
            self._answered.clear()
            await self._answered.wait()

    async def recv(self) -> str | bytes:
        while (message := await self._connection.recv()) in _RECEIPTS:
            self._unanswered = max(self._unanswered - 1, 0)
            self._answered.set()
        return message

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

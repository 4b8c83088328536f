"""A network that can be slow and lossy."""

from __future__ import annotations

from collections import deque

import numpy as np

from go2_sim_bridge.conditions import Route


class Pipe:
    """Messages under way in one direction. As in DDS, none overtakes another."""

    def __init__(self, rng: np.random.Generator, delay_s: float = 0.0) -> None:
        self._rng, self._delay_s = rng, delay_s
        self._under_way: deque[tuple[float, bytes]] = deque()

    def put(self, payload: bytes, time_s: float, route: Route) -> None:
        if route.loss and self._rng.random() < route.loss:
            return
        jitter_s = route.jitter_s and route.jitter_s * self._rng.random()
        self._under_way.append((time_s + self._delay_s + route.delay_s + jitter_s, payload))

    def arrived(self, time_s: float) -> list[bytes]:
        payloads = []
        while self._under_way and self._under_way[0][0] <= time_s + 1e-9:
            payloads.append(self._under_way.popleft()[1])
        return payloads

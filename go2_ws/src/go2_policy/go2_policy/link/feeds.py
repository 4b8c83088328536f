"""Where the controller gets a bundle's further sensors: from the simulator, or from a plugin's driver."""

from __future__ import annotations

import json
from typing import Callable

import numpy as np

from go2_policy.errors import BundleError
from go2_policy.link.base import Link
from go2_policy.link.services import SIMULATED_SOURCES, Code
from go2_policy.pipeline.sources import SOURCES, Feed, Reading, SourceSpec

Connect = Callable[[str, SourceSpec], Feed]

_PERIOD_S = 0.01
_ASK_AGAIN_S = 0.2


def connect_driver(name: str, spec: SourceSpec) -> Feed:
    connect = SOURCES.find(name).connect
    if connect is None:
        raise BundleError(
            f"the robot has no driver for the sensor {name}: this policy runs only in simulation"
        )
    return connect(spec)


class SimulatedFeed:
    """Asks the simulator for one reading after another. A reading is as old as its request."""

    def __init__(self, link: Link, name: str, spec: SourceSpec) -> None:
        self._link, self._question = link, json.dumps({"name": name, "spec": spec.model_dump(mode="json")})
        self._request: int | None = None
        self._asked_s = self._measured_s = -np.inf
        self._values: np.ndarray | None = None

    def __call__(self) -> Reading | None:
        link, now_s = self._link, self._link.now()
        if now_s - self._asked_s >= (_PERIOD_S if self._request is None else _ASK_AGAIN_S):
            self._request, self._asked_s = link.request(SIMULATED_SOURCES, 0, self._question), now_s
        if self._request is not None and (reply := link.reply(self._request)):
            self._request = None
            if reply.code == Code.OK:
                self._values, self._measured_s = np.array(json.loads(reply.data)), self._asked_s
        return None if self._values is None else Reading(self._values, now_s - self._measured_s)

"""Remote calls over DDS, without ever blocking."""

from __future__ import annotations

import secrets
import time
from collections import OrderedDict
from typing import Callable

from go2_policy.link import topics
from go2_policy.link.base import Reply
from go2_policy.link.participant import Participant

_HOLD_S = 1.0  # A call that has found no server by then is dropped: it must not move the robot later.
_SETTLE_S = 0.1  # For the server to discover us, once we have discovered it; or its reply is lost.
_KEPT = 64


class Server:
    """The answering end of one service."""

    def __init__(self, participant: Participant, service: str) -> None:
        self._responses = participant.writer(topics.responses(service), _KEPT)
        self.requests = participant.reader(topics.requests(service), _KEPT)

    def answer(self, call: Callable[[int, str], Reply | None]) -> int:
        """Pass each request's api id and parameter to `call`, and count them. None sends no reply."""
        requests = self.requests.take_decoded()
        for request in requests:
            identity = request.header.identity
            reply = call(identity.api_id, request.parameter)
            if reply and not request.header.policy.noreply:
                header = topics.ResponseHeader(identity, topics.Status(int(reply.code)))
                self._responses.write(topics.Response(header, reply.data, []).serialize())
        return len(requests)


class _Service:
    def __init__(self, participant: Participant, name: str) -> None:
        self.responses = participant.reader(topics.responses(name), _KEPT)
        self.requests = participant.writer(topics.requests(name))
        self._found_at_s: float | None = None

    def ready(self, now_s: float) -> bool:
        if not (self.requests.readers() and self.responses.writers()):
            self._found_at_s = None
        elif self._found_at_s is None:
            self._found_at_s = now_s
        return self._found_at_s is not None and now_s - self._found_at_s >= _SETTLE_S


class Caller:
    """`held` are the calls that wait for discovery; `sent` counts those that have gone."""

    def __init__(self, participant: Participant) -> None:
        self._participant = participant
        self._services: dict[str, _Service] = {}
        self._replies: OrderedDict[int, Reply | None] = OrderedDict()
        self._last_id = secrets.randbits(62)  # Every caller hears every reply.
        self.held: list[tuple[float, _Service, bytes]] = []
        self.sent = 0

    def request(self, service: str, api_id: int, parameter: str) -> int:
        if service not in self._services:
            self._services[service] = _Service(self._participant, service)
        self._last_id += 1
        identity = topics.Identity(self._last_id, int(api_id))
        header = topics.RequestHeader(identity, topics.Lease(0), topics.RequestPolicy(0, False))
        payload = topics.Request(header, parameter, []).serialize()
        self.held.append((time.monotonic() + _HOLD_S, self._services[service], payload))
        self._replies[self._last_id] = None
        if len(self._replies) > _KEPT:
            self._replies.popitem(last=False)
        self.flush()
        return self._last_id

    def flush(self) -> None:
        now_s, held, self.held = time.monotonic(), self.held, []
        for call in held:
            deadline_s, service, payload = call
            if now_s > deadline_s:
                continue
            if service.ready(now_s):
                service.requests.write(payload)
                self.sent += 1
            else:
                self.held.append(call)

    def reply(self, request_id: int) -> Reply | None:
        self.flush()
        for service in self._services.values():
            for response in service.responses.take_decoded():
                if response.header.identity.id in self._replies:
                    self._replies[response.header.identity.id] = Reply(
                        response.header.status.code, response.data
                    )
        return self._replies.get(request_id)

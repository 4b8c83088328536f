"""Carries a simulated robot's states, commands and calls on the Go2's own topics."""

from __future__ import annotations

from go2_policy.errors import Go2Error
from go2_policy.link import topics
from go2_policy.link.base import KEPT_COMMANDS
from go2_policy.link.participant import Participant, Reader
from go2_policy.link.services import SIMULATED_SOURCES
from go2_sim_bridge.dds.slow_topics import SlowTopics
from go2_sim_bridge.link import Traffic
from go2_sim_bridge.robot import SimulatedRobot

_KEPT_REQUESTS = 16


class Endpoint:
    """`inputs` are the readers that `receive` empties."""

    def __init__(self, participant: Participant, robot: SimulatedRobot, where: str, listen_s: float) -> None:
        self._robot, self._where = robot, where
        self._other_robots = participant.reader(topics.LOW_STATE)
        participant.waiter(self._other_robots).wait(listen_s)
        self._refuse_other_robots()
        self._states = participant.writer(topics.LOW_STATE)
        self._own_commands = participant.writer(topics.LOW_CMD)
        self._commands = participant.reader(topics.LOW_CMD, KEPT_COMMANDS)
        names = (*robot.services.names, SIMULATED_SOURCES)
        self._responses = {name: participant.writer(topics.responses(name), _KEPT_REQUESTS) for name in names}
        self._requests = {name: participant.reader(topics.requests(name), _KEPT_REQUESTS) for name in names}
        self._slow = SlowTopics(participant, robot)
        self.inputs: list[Reader] = [self._commands, *self._requests.values()]

    def _refuse_other_robots(self) -> None:
        """Our built-in controller writes `rt/lowcmd`, which a real robot on this network would obey."""
        if self._other_robots.writers():
            raise Go2Error(
                f"a robot or another simulator already writes rt/lowstate on {self._where}: "
                "stop it, or choose another domain"
            )

    def receive(self) -> int:
        """Pass on the commands that have come, answer the calls, and count both."""
        commands = self._commands.take()
        for payload in commands:
            self._robot.receive(payload)
        count = len(commands)
        for service, reader in self._requests.items():
            for request in reader.take_decoded():
                count += 1
                identity = request.header.identity
                reply = self._robot.call(service, identity.api_id, request.parameter)
                if reply and not request.header.policy.noreply:
                    header = topics.ResponseHeader(identity, topics.Status(int(reply.code)))
                    self._responses[service].write(topics.Response(header, reply.data, []).serialize())
        return count

    def publish(self, traffic: Traffic) -> None:
        self._refuse_other_robots()
        for payload in traffic.commands:
            self._own_commands.write(payload)
        for payload in traffic.states:
            self._states.write(payload)
        self._slow.publish(traffic.states)

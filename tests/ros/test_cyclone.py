"""Real Cyclone DDS participants, configured as rmw_cyclonedds_cpp does it on each distribution."""

import contextlib
import os
import re
import sys

import pytest

from go2_policy.bringup.network import ros_environment, terminal_advice
from support.dds import eventually
from support.namespaces import cabled_pair, packets_sent
from support.ros import Running

pytest.importorskip("cyclonedds")

# The RMW puts settings of its own before CYCLONEDDS_URI.
PARTICIPANT = """
import ctypes, os, sys, time
from dataclasses import dataclass
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

@dataclass
class Status(IdlStruct):
    state: str

env, own = os.environ.get, ""
if env("ROS_DISTRO") == "humble" and env("ROS_LOCALHOST_ONLY") == "1":
    own = '<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces></General>'
if env("ROS_DISTRO") == "jazzy" and env("ROS_AUTOMATIC_DISCOVERY_RANGE") != "SYSTEM_DEFAULT":
    own = "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    own += "<MaxAutoParticipantIndex>32</MaxAutoParticipantIndex></Discovery>"
own = own and f"<CycloneDDS><Domain>{own}</Domain></CycloneDDS>,"
number, count, wanted = int(env("ROS_DOMAIN_ID", 0)), int(sys.argv[1]), int(sys.argv[2])
parent_gone, parent_lives = os.pipe()
for _ in range(count - 1):
    if not os.fork():
        os.close(parent_lives)
        break
domain = Domain(number, own + env("CYCLONEDDS_URI", ""))
participant = DomainParticipant(number)
end = (DataReader if wanted else DataWriter)(participant, Topic(participant, "status", Status))
os.write(1, b"joined\\n")
if not wanted:
    os.read(parent_gone, 1)
    os._exit(0)
while end._dll_handle.dds_get_matched_publications(end._ref, None, ctypes.c_size_t(0)) < wanted:
    time.sleep(0.05)
"""
# Six robots with their lidars take 15, Nav2's stock bring-up with AMCL 15, and then come rviz and terminals.
PROCESSES = 40
UNITREES = '<General><Interfaces><NetworkInterface name="cable"/></Interfaces></General>'


@pytest.mark.parametrize(
    ("distribution", "own_uri"), [("humble", UNITREES), ("jazzy", "")], ids=["humble", "jazzy"]
)
def test_a_terminal_that_follows_the_advice_meets_every_process_and_none_leaves_loopback(
    distribution, own_uri, monkeypatch
):
    terminal = {name: value for name, value in os.environ.items() if not name.startswith(("ROS_", "FAST"))}
    terminal.update(ROS_DISTRO=distribution, RMW_IMPLEMENTATION="rmw_cyclonedds_cpp", CYCLONEDDS_URI=own_uri)
    monkeypatch.setattr(os, "environ", terminal)
    environment = ros_environment({"localhost_only": True, "interface": "cable", "dds_domain": 0})
    export = re.search("`(export .*?)`", terminal_advice(environment))[1]
    python = [sys.executable, "-c", PARTICIPANT]
    with cabled_pair() as (pc, _), contextlib.ExitStack() as stack:
        with pc:
            nodes = stack.enter_context(Running([*python, PROCESSES, 0], **environment))
            eventually(lambda: nodes.output.count("joined") + nodes.output.count("Traceback") >= PROCESSES)
            assert nodes.output.count("joined") == PROCESSES
            shell = ["bash", "-c", f'{export}; exec "$@"', "--"]
            other = stack.enter_context(Running([*shell, *python, 1, PROCESSES]))
        assert other.wait() == 0
        assert not packets_sent(pc)
    terminal.update(environment)
    assert not terminal_advice(environment)

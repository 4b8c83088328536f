"""The DDS link against a robot that the test plays by hand."""

import contextlib
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from support.captures import real_command, real_state_payload
from support.dds import eventually, private_domain

pytest.importorskip("cyclonedds")

from cyclonedds.domain import Domain, DomainParticipant

from go2_policy.errors import Go2Error
from go2_policy.lidar.poses import Pose
from go2_policy.link import host, topics
from go2_policy.link.dds import DdsLink
from go2_policy.link.lockstep import Leader
from go2_policy.link.participant import Participant
from go2_policy.wire.codec import encode_command
from go2_policy.wire.layout import LOW_STATE, Message


@pytest.fixture
def domain():
    with private_domain() as number:
        yield number


@pytest.fixture
def opened(domain):
    with contextlib.ExitStack() as stack:
        yield lambda kind: stack.enter_context(contextlib.closing(kind("lo", domain)))


def fake_robot(participant):
    return SimpleNamespace(
        states=participant.writer(topics.LOW_STATE), commands=participant.reader(topics.LOW_CMD, 8)
    )


def state_at(tick_ms):
    message = Message(LOW_STATE)
    message.unpack(real_state_payload())
    message.fields["tick"] = tick_ms
    return message.pack()


def test_a_slow_reader_gets_the_newest_state_and_gets_it_once(opened):
    robot, link = fake_robot(opened(Participant)), opened(DdsLink)
    for tick_ms in range(100):
        robot.states.write(state_at(tick_ms))  # Within one process, delivered before this returns.
    assert link.read().tick_ms == 99
    assert link.read() is None


def test_a_damaged_state_is_dropped_and_counted(opened):
    robot, link = fake_robot(opened(Participant)), opened(DdsLink)
    robot.states.write(real_state_payload()[:-4] + b"oops")
    assert (link.read(), link.damaged_states) == (None, 1)


def test_a_lockstep_link_reads_nothing_from_a_robot_that_gives_it_no_clock(opened):
    robot, link = fake_robot(opened(Participant)), opened(lambda *where: DdsLink(*where, lockstep=True))
    robot.states.write(real_state_payload())
    link.wait(0)
    assert link.read() is None


def test_in_lockstep_a_state_that_comes_before_its_tick_is_read_at_that_ticks_time(opened):
    simulator, link = opened(Participant), opened(lambda *where: DdsLink(*where, lockstep=True))
    robot, leader = fake_robot(simulator), Leader(simulator, [], lambda: 0)
    leader.announce(0, 0.0, states_sent=0)
    link.wait(0)
    heard = []
    for step in (1, 2, 3):
        link.wait(0)
        leader.wait(lambda: False)
        robot.states.write(state_at(2 * step))
        link.wait(0)  # Times out, as on a busy machine.
        assert link.read() is None
        leader.announce(step, step / 500, states_sent=1)
        link.wait(0)
        heard.append((link.now(), link.read().tick_ms))
    assert heard == [(0.002, 2), (0.004, 4), (0.006, 6)]


def test_a_link_is_no_command_writer_until_it_means_to_send(opened):
    robot, link = fake_robot(opened(Participant)), opened(DdsLink)
    link.wait(0), link.read(), link.foreign_commands(), link.announce("hello"), link.request("sport", 1)
    assert robot.commands.writers() == 0
    link.prepare_to_send()
    assert (robot.commands.writers(), robot.commands.take()) == (1, [])
    link.send(real_command())
    assert robot.commands.take() == [encode_command(real_command())]


def test_a_link_hears_others_commands_and_announcements_but_not_its_own(opened):
    ours, theirs = opened(DdsLink), opened(DdsLink)
    theirs.send(real_command())
    theirs.announce("héllo")
    assert (theirs.foreign_commands(), theirs.announcements()) == ([], [])
    assert [command.kp[0] for command in ours.foreign_commands()] == [40]
    assert ours.announcements() == ["héllo"]


def test_a_rival_with_a_wrong_checksum_is_still_noticed(opened):
    link, rival = opened(DdsLink), opened(Participant).writer(topics.LOW_CMD)
    rival.write(encode_command(real_command())[:-4] + bytes(4))
    assert np.isnan(link.foreign_commands()[0].kp).all()


def serve(participant):
    return participant.reader(topics.requests("sport"), 8), participant.writer(topics.responses("sport"), 8)


def test_a_call_waits_for_its_server_and_takes_only_its_own_reply(opened, monkeypatch):
    monkeypatch.setattr("go2_policy.link.rpc._HOLD_S", 1000)
    link = opened(DdsLink)
    call = link.request("sport", 1005, '{"a":1}')
    requests, responses = serve(opened(Participant))
    (request,) = eventually(lambda: link.wait(0) or requests.take_decoded())
    assert (request.header.identity.api_id, request.parameter) == (1005, '{"a":1}')
    for number, data in ((call, "ours"), (call + 1, "another's")):
        header = topics.ResponseHeader(topics.Identity(number, 1005), topics.Status(7002))
        responses.write(topics.Response(header, data, []).serialize())
    assert (link.reply(call).code, link.reply(call).data, link.reply(call + 1)) == (7002, "ours", None)


def test_a_call_that_found_no_server_is_not_sent_long_afterwards(opened, monkeypatch):
    link = opened(DdsLink)
    monkeypatch.setattr("go2_policy.link.rpc._HOLD_S", 0.05)
    link.request("sport", 1004)
    time.sleep(0.1)
    requests, _ = serve(opened(Participant))
    monkeypatch.setattr("go2_policy.link.rpc._HOLD_S", 1000)
    link.request("sport", 1001)
    heard = eventually(lambda: link.wait(0) or requests.take_decoded())
    assert [request.header.identity.api_id for request in heard] == [1001]


def test_a_domain_that_other_code_created_is_joined_and_left_standing(domain):
    config = '<General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>'
    theirs = Domain(domain, f"<CycloneDDS><Domain>{config}</Domain></CycloneDDS>")
    participant = DomainParticipant(domain)
    with contextlib.closing(Participant("lo", domain)) as robot, contextlib.closing(
        DdsLink("lo", domain)
    ) as link:
        states = robot.writer(topics.LOW_STATE)
        states.write(state_at(7))
        assert link.read().tick_ms == 7
    assert theirs.get_participants() == [participant]


def test_a_domain_can_be_opened_again_after_it_was_closed(domain, caplog):
    for _ in range(2):
        DdsLink("lo", domain).close()
    assert not caplog.records


def test_a_wrong_interface_is_refused_with_a_list_of_the_real_ones():
    with pytest.raises(Go2Error, match=r"no network interface 'enp9s9'.* lo \(127.0.0.1\)"):
        DdsLink("enp9s9", 1)


@pytest.mark.parametrize("number", [-1, 233])
def test_an_impossible_domain_is_refused(number):
    with pytest.raises(Go2Error, match="from 0 to 232"):
        DdsLink("lo", number)


def test_cyclonedds_11_is_refused(monkeypatch):
    monkeypatch.setattr(host.metadata, "version", lambda name: "11.0.1")
    with pytest.raises(Go2Error, match=r"11\.0\.1.*pip install 'cyclonedds>=0\.10\.2,<0\.11'"):
        DdsLink("lo", 1)


def test_the_codec_needs_neither_the_sdk_nor_cyclonedds():
    program = (
        "import sys; sys.modules.update(cyclonedds=None, unitree_sdk2py=None)\n"
        "import go2_policy.link.dds\n"
        "from go2_policy.wire.codec import decode_state\n"
        "assert decode_state(sys.stdin.buffer.read()).tick_ms == 5129489"
    )
    subprocess.run([sys.executable, "-c", program], input=real_state_payload(), check=True)


def test_a_shadows_poses_do_not_reach_the_controllers_mapper(domain):
    with contextlib.closing(DdsLink("lo", domain)) as link, contextlib.closing(
        Participant("lo", domain)
    ) as mapper:
        heard, ends = (
            mapper.reader(topics.mapping(False)[0], 64),
            [link.connect_map(None, x) for x in (True, False)],
        )

        def exchange():
            for time_s, end in enumerate(ends):
                end.send(Pose(time_s, np.zeros(3), np.ones(4), np.zeros(12), np.zeros(4)))
            return heard.take()

        assert {Pose.from_bytes(topics.decode_bytes(x)).time_s for x in eventually(exchange)} == {1}

"""The live view as a tab meets it, without a browser."""

import http.client
from importlib.metadata import version

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from go2_policy.cli.main import main
from go2_policy.robot.joints import JOINT_NAMES
from go2_sim_bridge.faults.kinds import parse_fault
from go2_sim_bridge.view.fault_panel import EXAMPLES, read_fault
from support.browser import address_in
from support.bundles import make_bundle
from support.rig import is_damping, standing_bundle
from support.ros import GO2, Running, alive
from support.view import NO_BROWSER, PATIENCE_S, Tab, Watched, until


@pytest.fixture(scope="module")
def sim():
    with Watched(standing_bundle()).running() as watched:
        with Tab(watched.address) as tab:
            until(lambda: "walking" in tab.text)
        yield watched


def get(sim, path="/", **headers):
    connection = http.client.HTTPConnection(*sim.socket, timeout=PATIENCE_S)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_it_listens_on_loopback_alone(sim):
    assert sim.socket.ip == "127.0.0.1"


@pytest.mark.parametrize("path", ["/", "/page"])
@pytest.mark.parametrize("origin", ["http://elsewhere.example", "http://localhost:1", "null"])
def test_a_page_from_another_origin_gets_neither_socket(sim, path, origin):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://localhost:{sim.socket.port}{path}", origin=origin, proxy=None, open_timeout=PATIENCE_S)


def test_the_page_is_served_under_loopback_names_only_and_on_any_tunnelled_port(sim):
    assert get(sim, Host="localhost:9000").status == 200
    assert (
        get(sim, Host="localhost.elsewhere.example", Origin="http://localhost.elsewhere.example").status
        == 403
    )


def test_the_page_cannot_be_framed_or_pointed_at_another_server(sim):
    assert "frame-ancestors 'none'" in get(sim).headers["Content-Security-Policy"]
    assert get(sim, "/?websocket=ws://elsewhere.example").headers["Location"] == "/"


@pytest.mark.parametrize(
    ("hands", "twist"),
    [
        ({"held": ["KeyW"]}, (1, 0, 0)),
        ({"held": ["KeyS", "KeyA", "KeyE", "ShiftLeft"]}, (-1, 0.5, -1.5)),
        ({"axes": [1, -0.575, -1, 0]}, (1, -0.5, 1.5)),
    ],
)
def test_keys_and_sticks_steer_within_the_trained_ranges_until_the_tab_is_closed(sim, hands, twist):
    with Tab(sim.address) as tab:
        until(lambda: sim.twist == pytest.approx(twist), lambda: tab.send(**hands))
    until(lambda: sim.twist == (0, 0, 0))


def test_a_tab_that_falls_silent_with_a_key_down_zeroes_the_command(sim):
    with Tab(sim.address) as tab:
        until(lambda: sim.twist[0] > 0.2, lambda: tab.send(held=["KeyW"]))
        until(lambda: sim.twist == (0, 0, 0) and sim.now.source == "none")


def test_a_resting_gamepad_leaves_the_robot_to_other_sources(sim):
    until(lambda: sim.now.source == "none")
    with Tab(sim.address) as tab:
        sim.wait(0.5, lambda: tab.send(axes=[0.05, -0.1, 0.02, 0]))
        assert sim.now.source == "none"


def test_a_gamepad_stops_it_and_keys_bring_it_back(sim):
    with Tab(sim.address) as tab:
        until(lambda: sim.now.mode == "stopped", lambda: tab.send(buttons=[1]))
        until(lambda: is_damping(sim.robot.motor_command))
        until(lambda: "emergency stop" in tab.text and tab.banner["alarm"])
        until(lambda: "refused: the robot is stopped" in tab.text, lambda: tab.send(pressed=["Digit3"]))
        tab.send(pressed=["KeyR", "Digit2", "Digit3", "KeyG"])
        until(lambda: sim.now.mode == "walking" and sim.now.command.gait == "pace")


@pytest.mark.parametrize(("path", "most"), [("/page", 1), ("/", 3)])
def test_a_page_that_takes_nothing_is_sent_nothing_more_on_either_socket(sim, path, most):
    options = {"origin": sim.address, "proxy": None, "open_timeout": PATIENCE_S}
    protocols = [f"viser-v{version('viser')}"]
    with Tab(sim.address), connect(
        f"ws://localhost:{sim.socket.port}{path}", subprotocols=protocols, **options
    ) as socket:
        got = [socket.recv(PATIENCE_S)]
        sim.wait(1)
        with pytest.raises(TimeoutError):
            while len(got) <= most:
                got.append(socket.recv(0))


def test_a_frozen_or_dead_view_holds_nothing_up():
    with Watched(standing_bundle()).running() as sim, Tab(sim.address) as tab:
        until(lambda: sim.twist[0] > 0.2, lambda: tab.send(held=["KeyW"]))
        sim.view.suspend()
        sim.paced = False
        sim.wait(4)  # Twice what fills the pipe and the queue behind it.
        assert sim.twist == (0, 0, 0)
        sim.view.kill()
        sim.wait(1)
        assert sim.now.mode == "walking"


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_fault_on_offer_is_one_that_the_simulator_takes(kind):
    fault = parse_fault(read_fault(kind, EXAMPLES[kind]))
    assert fault.kind == kind and getattr(fault, "joint", JOINT_NAMES[0]) in JOINT_NAMES


def test_go2_sim_opens_the_view_which_takes_over_from_vx_and_ends_with_it(tmp_path):
    command = [*GO2, "sim", "--policy", make_bundle(tmp_path), "--vx", "0.3", "--port", "0"]
    with Running(command, **NO_BROWSER) as sim, Tab(address_in(lambda: sim.output)) as tab:
        until(lambda: "vx +0.30" in tab.text)
        tab.send(pressed=["Space"])
        until(lambda: "vx +0.00" in tab.text)
        family = sim.family()
        sim.process.kill()
        until(lambda: not alive(family))
        assert "Traceback" not in sim.output


def test_a_bad_port_is_one_line(capsys):
    assert main(["sim", "--port", "70000"]) == 2
    assert "port is 70000" in capsys.readouterr().err

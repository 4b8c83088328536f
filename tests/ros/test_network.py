"""The launches across a cable. The real-time ones run with `pytest -m realtime -s`."""

import contextlib
import json
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from go2_policy.bringup.network import ros_on_loopback
from go2_policy.control.limits import load_limits
from go2_policy.files import write_yaml
from go2_policy.link.dds import DdsLink
from go2_policy.resources import shipped
from support.namespaces import Computer, cabled_pair, connect, in_its_own_process, packets_sent
from support.parents import write_parent
from support.ros import GO2, ROS2, Probe, Running, launch, need_ros

need_ros()


@pytest.fixture
def plain_terminal(monkeypatch):
    """Without what keeps the other tests on loopback: a launch must see to that itself."""
    for name in (*ros_on_loopback(), "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name, raising=False)


def test_a_simulation_connects_and_sends_nothing_beyond_loopback(plain_terminal):
    with cabled_pair() as (pc, _):
        with pc:
            running = launch("sim", 0, lockstep=True)
        with running:
            running.expect("taking_over")
            running.ctrl_c()
            running.wait()
        assert not packets_sent(pc)


def onlooker(topic, **environment):
    return Running([sys.executable, Path(__file__).with_name("onlooker.py"), topic], **environment)


def seen_by(running):
    assert running.wait() == 0, running.output
    seen = json.loads(running.output.splitlines()[-1])
    return seen["state"], set(seen["names"]) - {"/parameter_events", "/rosout"}


def test_a_neighbour_reaches_only_an_opened_launch_and_no_simulation_moves_the_robot(plain_terminal):
    with cabled_pair() as (pc, robot), contextlib.ExitStack() as stack:
        keep = stack.enter_context
        neighbour = keep(contextlib.closing(Computer()))
        connect(pc, neighbour, "wifi", "198.51.100")
        with robot:
            keep(Running([*GO2, "bridge", "--interface=cable", "--domain=0", "--headless"])).expect("Ctrl-C")
        with pc:
            real = keep(launch("robot", 0, interface="cable"))
            real.expect("ready")
            twin = keep(launch("sim", 0))
            assert twin.wait() == 2 and "namespace:=" in twin.output and len(twin.output.splitlines()) == 1
            simulated = keep(launch("sim", 0, namespace="sim", lockstep=True))
            keep(launch("robot", 0, interface="cable", shadow=True, namespace="open", localhost_only=False))
            simulated.expect("standing_up")
            local = keep(onlooker("status"))
        with neighbour:
            remote = keep(onlooker("open/status", ROS_STATIC_PEERS="198.51.100.1"))

        state, names = seen_by(local)
        assert state == "waiting" and "taking_over" not in real.output
        assert {"/stand", "/cmd_vel", "/sim/stand", "/sim/inject_fault", "/open/stand"} <= names
        state, names = seen_by(remote)
        assert state == "waiting" and "/open/stand" in names
        shared = {"/tf", "/tf_static", "/diagnostics"}
        assert not [name for name in names - shared if not name.startswith("/open/")]

        with neighbour:
            arguments = {"namespace": "open", "localhost_only": False, "lockstep": True}
            twin = keep(launch("sim", 0, **arguments))
        assert twin.wait() == 2 and "on this network already answers" in twin.output


def listen(link, for_s):
    """Each command on the robot's wire with its time, and the robot's last state."""
    commands, state, end_s = [], None, time.monotonic() + for_s
    while time.monotonic() < end_s:
        time.sleep(0.001)
        commands += [(time.monotonic(), command) for command in link.foreign_commands()]
        state = link.read() or state
    return commands, state


def damps(command):
    return command.kd.all() and not (command.kp.any() or command.tau.any())


@contextlib.contextmanager
def robot_on_a_cable(folder, silence="hold", limits=None):
    """`go2 bridge` and `go2 guard` on one computer, and robot.launch.py on the other.

    It is included after a launch file that declares every one of its names, `autostart` as true.
    """
    limits = limits or shipped("config", "safety.yaml")
    with cabled_pair() as (pc, robot), contextlib.ExitStack() as stack:
        keep, where = stack.enter_context, ["--interface=cable", "--domain=0"]
        with robot:
            keep(Running([*GO2, "bridge", *where, "--headless", f"--silence={silence}"])).expect("Ctrl-C")
            keep(Running([*GO2, "guard", *where, f"--limits={limits}"])).expect("ready")
            wire = keep(contextlib.closing(DdsLink("cable", 0)))
        with pc:
            arguments = f"interface='cable', guard='false', allow_unchecked='true', limits_file='{limits}'"
            parent = write_parent(folder, f"include(THEIRS), include(OURS['robot'], {arguments})")
            running = keep(Running([*ROS2, "launch", parent], ROS_DOMAIN_ID=42))
            probe = keep(Probe(42, "", running))
        probe.until(lambda: probe.status.guard_alive and probe.status.remote_alive)
        yield pc, probe, wire


@in_its_own_process
def test_the_robot_launch_waits_to_be_asked_and_then_stands_a_robot_up_over_a_cable(tmp_path):
    # A robot has no lockstep, so only the most patient limits survive a busy machine.
    patient = ("stale_state_s", "overrun_s", "controller_lost_s", "guard_lost_s", "remote_lost_s")
    write_yaml(tmp_path / "limits.yaml", {**dict.fromkeys(patient, 2), "stop_on_command_timeout": False})
    with robot_on_a_cable(tmp_path, limits=tmp_path / "limits.yaml") as (_, probe, wire):
        assert not probe.call("walk").success
        assert probe.status.state == "waiting" and not probe.status.cmd_vel_allowed
        assert probe.until(wire.read).q[2::3].max() < -2.4
        assert {status.state for status in probe.seen["status"]} == {"waiting"}
        assert probe.call("stand").success
        probe.reach("standing")
        probe.until(lambda: probe.until(wire.read).q[2::3].min() > -1.9)


@pytest.mark.realtime
@pytest.mark.parametrize("silence", ["hold", "damp", "limp"])
@in_its_own_process
def test_it_walks_over_the_cable_and_the_guard_damps_when_that_is_pulled(silence, tmp_path):
    with robot_on_a_cable(tmp_path, silence) as (pc, probe, wire):
        for request in ("stand", "walk", "allow_cmd_vel"):
            assert (reply := probe.call(request)).success, reply.message
        probe.reach("walking")
        speed_m_s = probe.walk(0.5, for_s=3, topic="odom")
        assert speed_m_s == pytest.approx(0.5, abs=0.15)

        assert not damps(listen(wire, 0.05)[0][-1][1])
        pulled_s = time.monotonic()
        pc.ip("link set cable down")
        commands, state = listen(wire, load_limits().guard_damping_s)
        damped_s = next(time_s for time_s, command in commands if damps(command))
        last_drive_s = max((time_s for time_s, command in commands if not damps(command)), default=pulled_s)
        delay_s = damped_s - last_drive_s
        print(f"\n{silence}: {speed_m_s:.2f} m/s; damping {1e3 * delay_s:.0f} ms after the last command")
        assert 0 < delay_s < 0.1
        assert np.abs(state.tau_est).mean() < 1 and np.abs(state.dq).max() < 0.5, "it is not lying at rest"

        pc.ip("link set cable up")
        probe.until(lambda: probe.status.state == "stopped" and not probe.status.warnings)
        commands, _ = listen(wire, 1)
        assert commands and all(damps(command) for _, command in commands)

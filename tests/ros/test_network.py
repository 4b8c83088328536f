"""The launches across a cable. The real-time ones run with `pytest -m realtime -s`."""

import contextlib
import json
import shutil
import time

import numpy as np
import pytest

from go2_policy.control.limits import load_limits
from go2_policy.files import write_yaml
from go2_policy.link.dds import DdsLink
from go2_policy.resources import shipped
from support.namespaces import cabled_pair, in_its_own_process
from support.ros import GO2, Probe, Running, launch, need_ros

need_ros()


def packets_sent(computer):
    return json.loads(computer.ip("-json -statistics link show cable"))[0]["stats64"]["tx"]["packets"]


@pytest.mark.parametrize("arguments", [{}, {"localhost_only": False}], ids=["default", "opened"])
def test_a_simulation_connects_and_sends_nothing_beyond_loopback_unless_told_to(arguments, monkeypatch):
    for name in ("ROS_AUTOMATIC_DISCOVERY_RANGE", "CYCLONEDDS_URI", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name, raising=False)  # The launch must see to these itself.
    with cabled_pair() as (pc, _):
        with pc:
            running = launch("sim", 0, lockstep=True, **arguments)
        with running:
            running.expect("taking_over")
            running.ctrl_c()
            assert running.wait() == 0
        assert bool(packets_sent(pc)) == bool(arguments)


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
def robot_on_a_cable(silence="hold", limits=None):
    """`go2 bridge` and `go2 guard` on one computer, and robot.launch.py on the other."""
    limits = limits or shipped("config", "safety.yaml")
    with cabled_pair() as (pc, robot), contextlib.ExitStack() as stack:
        keep, where = stack.enter_context, ["--interface=cable", "--domain=0"]
        with robot:
            keep(Running([*GO2, "bridge", *where, "--headless", f"--silence={silence}"])).expect("Ctrl-C")
            keep(Running([*GO2, "guard", *where, f"--limits={limits}"])).expect("ready")
            wire = keep(contextlib.closing(DdsLink("cable", 0)))
        with pc:
            arguments = {"interface": "cable", "guard": False, "allow_unchecked": True, "limits_file": limits}
            running = keep(launch("robot", 42, through_ros2=bool(shutil.which("ros2")), **arguments))
            probe = keep(Probe(42, "", running))
        probe.until(lambda: probe.status.guard_alive and probe.status.remote_alive)
        yield pc, probe, wire


@in_its_own_process
def test_the_robot_launch_waits_to_be_asked_and_then_stands_a_robot_up_over_a_cable(tmp_path):
    # A robot has no lockstep, so only the most patient limits survive a busy machine.
    patient = ("stale_state_s", "overrun_s", "controller_lost_s", "guard_lost_s", "remote_lost_s")
    write_yaml(tmp_path / "limits.yaml", {**dict.fromkeys(patient, 2), "stop_on_command_timeout": False})
    with robot_on_a_cable(limits=tmp_path / "limits.yaml") as (_, probe, wire):
        assert not probe.call("walk").success
        assert probe.status.state == "waiting" and not probe.status.cmd_vel_allowed
        assert probe.until(wire.read).q[2::3].max() < -2.4
        assert probe.call("stand").success
        probe.reach("standing")
        probe.until(lambda: probe.until(wire.read).q[2::3].min() > -1.9)


@pytest.mark.realtime
@pytest.mark.parametrize("silence", ["hold", "damp", "limp"])
@in_its_own_process
def test_it_walks_over_the_cable_and_the_guard_damps_when_that_is_pulled(silence):
    with robot_on_a_cable(silence) as (pc, probe, wire):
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

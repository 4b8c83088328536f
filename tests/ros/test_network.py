"""The launches across a cable. The real-time ones run with `make test ARGS="-m realtime -s"`."""

import contextlib
import json
import shutil
import time

import numpy as np
import pytest

from go2_policy.link.dds import DdsLink
from support.namespaces import cabled_pair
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


@pytest.mark.realtime
@pytest.mark.parametrize("silence", ["hold", "damp", "limp"])
def test_the_robot_launch_walks_a_bridge_over_a_cable_and_the_guard_damps_when_it_is_pulled(silence):
    with cabled_pair() as (pc, robot), contextlib.ExitStack() as stack:
        keep, where = stack.enter_context, ["--interface=cable", "--domain=0"]
        with robot:
            keep(Running([*GO2, "bridge", *where, "--headless", f"--silence={silence}"])).expect("Ctrl-C")
            keep(Running([*GO2, "guard", *where])).expect("ready")
            wire = keep(contextlib.closing(DdsLink("cable", 0)))
        with pc:
            arguments = {"interface": "cable", "guard": False, "allow_unchecked": True}
            running = keep(launch("robot", 42, through_ros2=bool(shutil.which("ros2")), **arguments))
            probe = keep(Probe(42, "", running))
        probe.until(lambda: probe.status.guard_alive and probe.status.remote_alive)
        assert probe.status.state == "waiting"
        for request in ("stand", "walk", "allow_cmd_vel"):
            assert (reply := probe.call(request)).success, reply.message
        probe.reach("walking")
        speed_m_s = probe.walk(0.5, for_s=3, topic="odom")
        assert speed_m_s == pytest.approx(0.5, abs=0.15)

        assert not damps(listen(wire, 0.05)[0][-1][1])
        pulled_s = time.monotonic()
        pc.ip("link set cable down")
        commands, state = listen(wire, 3)
        damped_s = next(time_s for time_s, command in commands if damps(command))
        last_drive_s = max((time_s for time_s, command in commands if not damps(command)), default=pulled_s)
        delay_s = damped_s - last_drive_s
        print(f"\n{silence}: {speed_m_s:.2f} m/s; damping {1e3 * delay_s:.0f} ms after the last command")
        assert 0 < delay_s < 0.1
        assert state.q[2::3].max() < -2.2 and np.abs(state.dq).max() < 1, "it has not sunk to the ground"

        pc.ip("link set cable up")
        probe.until(lambda: probe.status.state == "stopped" and not probe.status.warnings)
        commands, _ = listen(wire, 1)
        assert commands and all(damps(command) for _, command in commands)

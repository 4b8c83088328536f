"""Judges what was measured, by the limits that the controller will apply."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.doctor.probe import Survey
from go2_policy.link.host import Interface
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.robot.state import LowState
from go2_policy.wire.remote import Remote

_ROBOT_SUBNET, _ROBOT_ADDRESS = "192.168.123.", "192.168.123.161"
_STATE_HZ, _LEAST_STATE_HZ = 500, 450
_LATE_MS = 2.0
_EARLIEST_YEAR = 2024


@dataclass
class Finding:
    check: str
    detail: str
    figures: dict[str, float] = field(default_factory=dict)
    status: Literal["ok", "warn", "fail"] = "ok"
    fix: str = ""

    def warn_if(self, condition: object, fix: str) -> Finding:
        if condition and self.status == "ok":
            self.status, self.fix = "warn", fix
        return self

    def fail_if(self, condition: object, fix: str) -> Finding:
        if condition and self.status != "fail":
            self.status, self.fix = "fail", fix
        return self


def judge_interface(interface: Interface) -> Finding:
    name, address = interface.name, interface.address
    if interface.loopback:
        return Finding("interface", f"{name}, {address}: only a simulator can be here")
    return (
        Finding("interface", f"{name}, {address}")
        .fail_if(address == _ROBOT_ADDRESS, "that is the robot's own address: use 192.168.123.99/24")
        .fail_if(
            not interface.multicast, f"discovery needs multicast: `sudo ip link set {name} multicast on`"
        )
        .warn_if(
            not address.startswith(_ROBOT_SUBNET),
            f"a real Go2 is on 192.168.123.0/24: give {name} the static address 192.168.123.99/24",
        )
    )


def judge_clock(date_s: float) -> Finding:
    date = time.localtime(date_s)
    return Finding("clock", time.strftime("%Y-%m-%d %H:%M", date)).warn_if(
        date.tm_year < _EARLIEST_YEAR,
        "the robot walks anyway, but logs and ROS stamps get this date: `sudo date -s 'YYYY-MM-DD HH:MM'`",
    )


def judge_timing(lateness_s: list[float], prioritised: bool, limits: Limits) -> Finding:
    p99_ms, worst_ms = 1000 * np.percentile(lateness_s, [99, 100])
    detail = (
        f"a {_STATE_HZ} Hz loop wakes {p99_ms:.2f} ms late (99th percentile), {worst_ms:.2f} ms at worst, "
        f"{'with' if prioritised else 'without'} real-time priority"
    )
    fix = "close other programs and plug in the computer's charger" + (not prioritised) * (
        "; allow real-time priority with `YOUR_USER - rtprio 49` in /etc/security/limits.conf; log in again"
    )
    finding = Finding("loop timing", detail, {"late_p99_ms": p99_ms, "late_max_ms": worst_ms})
    return finding.fail_if(worst_ms > 1000 * limits.overrun_s, fix).warn_if(p99_ms > _LATE_MS, fix)


def judge_robot(survey: Survey, where: str, limits: Limits) -> list[Finding]:
    if survey.last is None and survey.damaged_states:
        fix = "this is not a Go2's message, or it comes from a simulator that leaves out the checksum"
        return [Finding("state", "every rt/lowstate has a wrong checksum").fail_if(True, fix)]
    if survey.last is None:
        fix = (
            "switch the robot on and give it a minute; check the cable, the domain, and that no firewall "
            "blocks UDP on this interface. Only the Go2 EDU has DDS"
        )
        return [Finding("state", f"nothing on rt/lowstate on {where}").fail_if(True, fix)]
    state = survey.last
    return [
        _stream(survey, state, limits),
        _mode(survey),
        _writers(survey),
        _battery(state, limits),
        _motors(state, limits),
        _remote(state),
    ]


def _stream(survey: Survey, state: LowState, limits: Limits) -> Finding:
    gaps_ms = 1000 * np.diff(survey.arrivals_s)
    rate_hz, worst_ms = len(gaps_ms) / survey.seconds, gaps_ms.max()
    jitter_ms = np.percentile(abs(gaps_ms - np.median(gaps_ms)), 99)
    detail = f"{rate_hz:.0f} Hz, jitter {jitter_ms:.2f} ms (99th percentile), longest gap {worst_ms:.1f} ms"
    figures = {"rate_hz": rate_hz, "jitter_p99_ms": jitter_ms, "gap_max_ms": worst_ms}
    readings = np.concatenate([state.quat_wxyz, state.gyro, state.accel, state.q, state.dq, state.tau_est])
    wire = "use a cable, not Wi-Fi, and close other programs"
    return (
        Finding("state", detail, {**figures, "damaged": survey.damaged_states})
        .fail_if(
            survey.first and survey.first.tick_ms == state.tick_ms, "its tick is stuck: restart the robot"
        )
        .fail_if(not np.isfinite(readings).all(), "a sensor's reading is not a number: restart the robot")
        .fail_if(worst_ms > 1000 * limits.stale_state_s, f"such a gap would stop the controller: {wire}")
        .warn_if(survey.damaged_states, f"{survey.damaged_states} had a wrong checksum: try another cable")
        .warn_if(rate_hz < _LEAST_STATE_HZ, f"expected {_STATE_HZ} Hz: {wire}")
    )


def _mode(survey: Survey) -> Finding:
    if survey.mode is None:
        return Finding("mode", "neither motion_switcher nor robot_state says which is active").fail_if(
            True, "a take-over cannot be confirmed: let the robot finish booting, or restart it"
        )
    return Finding(
        "mode", f"built-in controller {f'{survey.mode!r} is active' if survey.mode else 'released'}"
    )


def _writers(survey: Survey) -> Finding:
    rate_hz, writers = survey.commands / survey.seconds, survey.command_writers
    detail = f"{rate_hz:.0f} commands a second on rt/lowcmd, which {writers} can write"
    fix = "stop every other controller, on this computer and on the Jetson"
    return (
        Finding("rival writers", detail, {"rate_hz": rate_hz, "writers": writers})
        .fail_if(survey.mode == "" and survey.commands, f"another program is driving the motors: {fix}")
        .fail_if(rate_hz > 1.5 * _STATE_HZ, f"that is more than the built-in controller sends: {fix}")
        .warn_if(writers > 1, f"the robot is one; unless the rest are `go2 guard`, {fix}")
    )


def _battery(state: LowState, limits: Limits) -> Finding:
    percent = state.battery_percent
    return (
        Finding("battery", f"{percent}%, {state.battery_v:.1f} V", {"percent": percent})
        .fail_if(percent <= limits.battery_lie_down_percent, "charge it: the controller would lie down")
        .warn_if(percent <= limits.battery_warn_percent, "charge it soon")
    )


def _motors(state: LowState, limits: Limits) -> Finding:
    hottest_c, hottest = state.motor_temperature_c.max(), JOINT_NAMES[state.motor_temperature_c.argmax()]
    faulty = ", ".join(name for name, flags in zip(JOINT_NAMES, state.motor_error) if flags)
    idle = ", ".join(name for name, mode in zip(JOINT_NAMES, state.motor_mode) if not mode)
    cool = "lie the robot down and let it cool"
    return (
        Finding("motors", f"the hottest is {hottest}, at {hottest_c:.0f} °C", {"hottest_c": hottest_c})
        .fail_if(faulty, f"error flags on {faulty}: restart the robot, and see Unitree's app if they stay")
        .fail_if(hottest_c >= limits.motor_lie_down_c, cool)
        .warn_if(hottest_c >= limits.motor_warn_c, cool)
        .warn_if(idle, f"on standby: {idle}; restart the robot if it cannot stand by itself")
    )


def _remote(state: LowState) -> Finding:
    heard = Remote.decode(state.remote) is not None
    return Finding("remote", "on" if heard else "not heard").warn_if(
        not heard, "switch it on: it is your stop button, and walking needs it"
    )

from dataclasses import replace

import numpy as np
import pytest

from go2_policy.control.limits import load_limits
from go2_policy.doctor.findings import judge_clock, judge_interface, judge_robot, judge_timing
from go2_policy.doctor.probe import Survey
from go2_policy.link.host import Interface
from go2_policy.wire.remote import Remote
from support.captures import real_state

HEALTHY = replace(real_state(), remote=Remote().encode(), motor_temperature_c=np.full(12, 45.0))
STEADY = list(np.arange(501) * 0.002)


def complaints(state=(), **changes):
    last = replace(HEALTHY, **{"tick_ms": HEALTHY.tick_ms + 1000, **dict(state)})
    survey = Survey(1.0, STEADY, HEALTHY, last, commands=500, command_writers=1, mode="mcf")
    findings = judge_robot(replace(survey, **changes), "domain 0 on eth0", load_limits())
    return [finding for finding in findings if finding.status != "ok"]


def test_a_clock_that_reads_1970_is_a_warning():
    assert (judge_clock(90.0).status, judge_clock(1.8e9).status) == ("warn", "ok")


def test_a_real_robots_message_passes_but_for_its_knee_at_78_degrees():
    assert complaints() == []
    (heat,) = complaints({"motor_temperature_c": real_state().motor_temperature_c})
    assert heat.status == "fail" and "78 °C" in heat.detail


@pytest.mark.parametrize(
    ("changes", "check", "status", "words"),
    [
        ({"last": None}, "state", "fail", "domain 0 on eth0"),
        ({"last": None, "damaged_states": 9}, "state", "fail", "checksum"),
        ({"damaged_states": 9}, "state", "warn", "checksum"),
        ({"arrivals_s": STEADY[::2]}, "state", "warn", "250 Hz"),
        ({"arrivals_s": STEADY[:100] + STEADY[199:]}, "state", "fail", "200.0 ms"),
        ({"state": {"tick_ms": HEALTHY.tick_ms}}, "state", "fail", "stuck"),
        ({"state": {"gyro": np.full(3, np.nan)}}, "state", "fail", "not a number"),
        ({"mode": None}, "mode", "fail", "motion_switcher"),
        ({"mode": ""}, "rival writers", "fail", "another program"),
        ({"commands": 1000}, "rival writers", "fail", "more than"),
        ({"command_writers": 2}, "rival writers", "warn", "guard"),
        ({"state": {"battery_percent": 15}}, "battery", "warn", "charge"),
        ({"state": {"battery_percent": 4}}, "battery", "fail", "charge"),
        ({"state": {"motor_temperature_c": 99 * np.eye(12)[5]}}, "motors", "fail", "FL_calf"),
        ({"state": {"motor_error": np.eye(12)[7]}}, "motors", "fail", "RR_thigh"),
        ({"state": {"remote": bytes(40)}}, "remote", "warn", "switch it on"),
    ],
)
def test_each_trouble_is_reported_alone_and_with_a_fix(changes, check, status, words):
    (finding,) = complaints(**changes)
    assert (finding.check, finding.status) == (check, status)
    assert finding.fix
    assert words in finding.detail + finding.fix


@pytest.mark.parametrize(
    ("address", "multicast", "status"),
    [
        ("192.168.123.99", True, "ok"),
        ("192.168.1.99", True, "warn"),
        ("192.168.123.161", True, "fail"),
        ("192.168.123.99", False, "fail"),
    ],
)
def test_the_interface_must_suit_the_robots_network(address, multicast, status):
    assert judge_interface(Interface("eth0", address, multicast)).status == status


@pytest.mark.parametrize(("late_s", "status"), [(0.0001, "ok"), (0.005, "warn"), (0.2, "fail")])
def test_a_late_loop_warns_and_one_that_would_overrun_fails(late_s, status):
    assert judge_timing([0.0] * 90 + [late_s] * 10, False, load_limits()).status == status

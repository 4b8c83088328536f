import io
from dataclasses import replace

from go2_policy.operator.console import Console, Keys
from go2_policy.operator.status_line import StatusLine
from go2_policy.status.modes import Answer

WALKING = StatusLine("walking", gaits=("trot", "pace"))


class Driver:
    def __init__(self):
        self.calls = []

    def request(self, name):
        self.calls.append(name)
        return Answer(name != "walk", "no guard")

    def set_velocity(self, *twist):
        self.calls.append(twist)

    def set_gait(self, command):
        self.calls.append(command.gait)
        return Answer(True, "")


def calls_for(*updates):
    driver = Driver()
    keys = Keys(driver)
    for typed, line in updates:
        keys.update(typed, line)
    return driver.calls


def test_a_keyed_velocity_is_repeated_and_idle_keys_leave_cmd_vel_to_others():
    typing = ["", "wwa", "", " ", "", "g"]
    assert calls_for(*((x, WALKING) for x in typing)) == [(0.2, 0.1, 0), (0.2, 0.1, 0), (0, 0, 0), "pace"]


def test_a_keyed_velocity_does_not_survive_a_stop():
    calls = calls_for(("w", WALKING), ("x", WALKING), ("", StatusLine("stopped")), ("", WALKING))
    assert "estop" in calls and calls[-1] == (0, 0, 0)


def test_slowing_starts_from_the_clamped_speed_and_not_from_a_held_key():
    clamped = replace(WALKING, velocity=(0.5, 0, 0))
    assert calls_for(("w" * 50, clamped), ("s", clamped))[-1] == (0.4, 0, 0)


def test_a_function_key_is_not_taken_for_its_digits_and_a_refusal_is_shown():
    assert calls_for(("\x1b[21~\x1b[3~", WALKING)) == []
    assert Keys(Driver()).update("3", WALKING) == "no guard"


def test_off_a_terminal_only_changes_are_logged():
    out = io.StringIO()
    with Console(Driver(), out) as console:
        for line in (WALKING, replace(WALKING, speed_m_s=1.0), StatusLine("stopped", "tilt")):
            console.update(line)
    assert out.getvalue() == "walking\nstopped: tilt\n"

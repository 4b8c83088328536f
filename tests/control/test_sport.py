"""Sport calls on our own controller, under the real robot's rules."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from go2_policy.operator.sport import SportCalls
from go2_policy.status.modes import Mode
from support.mannequin import Mannequin
from support.rig import HASTY, Rig, is_damping

DAMP, BALANCE_STAND, STOP_MOVE, STAND_UP, RECOVERY_STAND, EULER, MOVE = (
    1001,
    1002,
    1003,
    1004,
    1006,
    1007,
    1008,
)


class Program:
    def __init__(self):
        self.rig, self.refusals = Rig(Mannequin(), limits=HASTY).ask("take_over").until(Mode.PASSIVE), []
        self.calls = SportCalls(self.rig.runner, self.refusals.append)
        self.wait(0.01)

    def call(self, api_id, **arguments):
        return self.calls.call(api_id, json.dumps(arguments)).code

    def wait(self, seconds):
        machine = self.rig.core.machine
        self.rig.run(seconds, each=lambda: self.calls.update(self.rig.now.time_s, machine.mode, machine.goal))
        return self.rig.now.command.vx


@pytest.fixture
def program():
    program = Program()
    assert program.call(RECOVERY_STAND) == 0
    program.wait(2.3)
    assert program.rig.mode is Mode.WALKING
    return program


def test_a_move_needs_permission_keeps_to_the_speed_cap_and_is_held_for_a_second(program):
    program.call(MOVE, x=1.2, y=0, z=0)
    assert program.wait(1.1) == 0
    program.rig.ask("allow_cmd_vel")
    program.call(MOVE, x=1.2, y=0, z=0)
    assert program.wait(0.98) == 0.5 and program.wait(0.35) == 0


@pytest.mark.parametrize(
    ("api_id", "arguments"), [(STOP_MOVE, {}), (MOVE, {"x": float("nan"), "y": 0, "z": 0})]
)
def test_a_halt_or_a_bad_move_ends_the_move_before(program, api_id, arguments):
    program.rig.ask("allow_cmd_vel")
    program.call(MOVE, x=0.4, y=0, z=0)
    assert program.wait(0.3) == 0.4
    program.call(api_id, **arguments)
    assert program.wait(0.25) == 0


def test_a_recovery_leaves_a_walking_robot_walking(program):
    assert program.call(RECOVERY_STAND) == 0
    program.wait(5)
    assert program.rig.mode is Mode.WALKING


def test_damp_is_a_stop_that_no_sport_call_undoes(program):
    assert program.call(DAMP) == 0
    assert [program.call(api_id) for api_id in (STAND_UP, RECOVERY_STAND, BALANCE_STAND)] == [3202] * 3
    program.wait(0.5)
    assert is_damping(program.rig.wire[-1].command) and "reset it first" in program.refusals[-1]


def test_a_recovery_that_the_operator_ends_does_not_walk_the_next_stand():
    program = Program()
    program.call(RECOVERY_STAND)
    program.wait(0.5)
    program.rig.ask("estop")
    program.wait(0.1)
    program.rig.ask("reset_estop").ask("stand")
    program.wait(2.5)
    assert program.rig.mode is Mode.STANDING


def test_any_parameter_gets_a_code():
    program = Program()
    values = st.recursive(
        st.floats() | st.integers() | st.text(max_size=2) | st.none(), st.lists, max_leaves=2
    )

    @given(st.integers(1000, 1016), st.dictionaries(st.sampled_from(["x", "y", "z", "data"]), values))
    def answers(api_id, arguments):
        assert program.call(api_id, **arguments) in (0, 3202, 3203, 3204)

    answers()


def test_a_recovery_that_waits_for_a_robot_to_come_to_rest_still_walks():
    program = Program()
    assert program.call(RECOVERY_STAND) == 0
    program.rig.robot.changes = {"gyro": np.array([3.0, 0.0, 0.0])}
    program.wait(1.6)
    assert program.rig.mode is Mode.PASSIVE
    program.rig.robot.changes = {}
    program.wait(2.5)
    assert program.rig.mode is Mode.WALKING

import numpy as np
import pytest

from go2_policy import Command, Go2Error
from go2_policy.pipeline.commands import CommandSpec
from go2_policy.pipeline.gait import GaitSpec, advance_cycle, gait_state
from support.bundles import make_spec


def clock(cycle, spec=None, **command):
    commands = CommandSpec().vector(Command(**command))[None]
    return gait_state(np.array([[cycle]]), commands, spec or GaitSpec())


@pytest.mark.parametrize("pacing_offset", [False, True])
@pytest.mark.parametrize(
    "gait, with_front_right",  # Of FR, FL, RR, RL.
    [("trot", [1, 0, 0, 1]), ("pace", [1, 0, 1, 0]), ("bound", [1, 1, 0, 0]), ("pronk", [1, 1, 1, 1])],
)
def test_each_gait_is_named_for_the_feet_that_move_together(gait, with_front_right, pacing_offset):
    spec = make_spec(gait={"pacing_offset": pacing_offset})
    phase = gait_state(np.array([[0.1]]), spec.commands.vector(Command(gait=gait))[None], spec.gait).phase[0]
    assert np.isclose(phase, phase[0]).tolist() == with_front_right


def test_phase_offset_and_bound_shift_the_feet_as_walk_these_ways_does():
    timing = {"phase": 0.1, "offset": 0.2, "bound": 0.4}
    assert clock(0.35, **timing).phase[0] == pytest.approx([0.55, 0.05, 0.45, 0.75])
    swapped = clock(0.35, GaitSpec(pacing_offset=True), **timing)
    assert swapped.phase[0] == pytest.approx([0.75, 0.05, 0.45, 0.55])


@pytest.mark.parametrize("phase, warped", [(0.0, 0.0), (0.375, 0.25), (0.875, 0.75)])
def test_the_duty_warp_gives_stance_and_swing_half_a_cycle_each(phase, warped):
    assert clock(phase, gait="pronk", duty=0.75).warped[0] == pytest.approx([warped] * 4)


def test_a_phase_equal_to_the_duty_is_warped_too():
    assert clock(0.75, gait="pronk", duty=0.75).warped[0].tolist() == [0.5] * 4


def test_the_clock_runs_at_single_double_and_half_time():
    state = clock(0.125, gait="pronk")
    assert [state.wave(n)[0, 0] for n in (1, 2, 0.5)] == pytest.approx([0.70711, 1.0, 0.38268], abs=1e-5)


@pytest.mark.parametrize(
    "phase, contact",  # One deviation into stance is Φ(1), and one out of it Φ(-1).
    [(0.0, 0.5), (0.07, 0.84134), (0.25, 0.99964), (0.5, 0.5), (0.57, 0.15866), (0.93, 0.15866)],
)
def test_desired_contact_has_gaussian_edges(phase, contact):
    assert clock(phase, gait="pronk").desired_contact(0.07)[0, 0] == pytest.approx(contact, abs=1e-5)


def test_the_cycle_advances_by_the_frequency_and_wraps():
    commands = CommandSpec().vector(Command(frequency=4))[None]
    assert advance_cycle(np.array([[0.95]]), commands, 0.02)[0, 0] == pytest.approx(0.03)


def test_a_standing_robot_has_no_clock_and_four_feet_down():
    spec = GaitSpec(stand_below=0.05)
    assert not clock(0.25, spec, vx=0.04).wave().any()
    assert clock(0.25, spec, vx=0.04).desired_contact(0.07)[0].tolist() == [1] * 4
    assert clock(0.25, spec, yaw_rate=-0.06).wave()[0] == pytest.approx([1, -1, -1, 1])


def test_a_default_may_follow_the_speed():
    spec = CommandSpec(defaults_by_speed={"frequency": ((0, 2), (1, 4))})
    assert spec.vector(Command(vx=0.3, vy=0.4))[4] == pytest.approx(3)
    assert spec.vector(Command(vx=0.5, frequency=2.2))[4] == 2.2


def test_clamping_keeps_only_what_was_trained():
    spec = CommandSpec(gaits=("trot",))
    assert spec.clamp(Command(vx=3, vy=-2, pitch=0.2, gait="pace")) == Command(vx=1, vy=-0.5)


@pytest.mark.parametrize(
    "command, cause",
    [({"gait": "trott"}, "did you mean 'trot'"), ({"vx": np.nan}, "vx"), ({"duty": 1}, "duty")],
)
def test_a_bad_command_is_named(command, cause):
    with pytest.raises(Go2Error, match=cause):
        CommandSpec().vector(Command(**command))

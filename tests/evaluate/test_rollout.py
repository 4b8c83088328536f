"""Each hardship really reaches the robot, and each safety stop really ends a trial."""

from dataclasses import replace

import numpy as np
import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.pipeline.commands import CommandSpec
from go2_policy.robot.dynamics import Dynamics
from go2_tools.evaluate.metrics import chatter, gait_match
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import Trial, plan
from go2_tools.evaluate.world import TrialWorld
from support.bundles import make_bundle
from support.payload import ARM, assert_carries_the_arm
from support.trotter import make_trotter

LIMITS = load_limits()


def run(bundle, trials, seconds=2.5, limits=LIMITS, **dynamics):
    return dict(
        zip(trials, simulate(bundle, list(trials.values()), limits, Hardware(dynamics=dynamics), seconds))
    )


@pytest.fixture(scope="module")
def stander(tmp_path_factory):
    return Bundle.load(make_bundle(tmp_path_factory.mktemp("stander"), kp=80, kd=3))


@pytest.fixture(scope="module")
def standing(stander):
    trials = {
        "plain": Trial(),
        "loaded": Trial(payload_kg=10),
        "weak": Trial(strength=(0.5,) * 12),
        "pushed": Trial(push_m_s=(0.0, 1.0), push_at_s=2.1, friction=0.05),
        "thrown": Trial(push_m_s=(0.0, 4.0), push_at_s=1.0),
        "gripping": Trial(slope_deg=10),
        "sliding": Trial(slope_deg=10, friction=0.1),
    }
    return run(stander, trials)


def test_knees_hold_the_weight_that_statics_predicts(standing):
    for name, kg in (("plain", 15), ("loaded", 25)):
        lever_m = np.sqrt(0.213**2 - ((standing[name].position_m[-1, 2] - 0.022) / 2) ** 2)
        assert standing[name].rms_nm[2::3].sum() == pytest.approx(kg * 9.81 * lever_m, rel=0.2)
    assert standing["weak"].rms_nm[2::3].sum() > 1.8 * standing["plain"].rms_nm[2::3].sum()


def test_a_push_gives_its_velocity_and_a_hard_one_trips_the_tilt_stop(standing):
    assert standing["pushed"].velocity[20, 1] == pytest.approx(1.0, abs=0.12)
    assert standing["thrown"].stop.startswith("tilt")
    assert 1.0 < standing["thrown"].stop_s < 1.5
    assert not standing["plain"].stop


def test_a_slope_steeper_than_the_friction_allows_lets_the_robot_slide(standing):
    slide_m_s = 9.81 * (np.sin(np.radians(10)) - 0.1 * np.cos(np.radians(10))) * 2.0
    assert standing["sliding"].velocity[0, 0] == pytest.approx(-slide_m_s, rel=0.2)
    assert abs(standing["gripping"].velocity[0, 0]) < 0.05


def test_stairs_stand_ahead_at_their_height():
    world = TrialWorld([Trial(stair_m=0.1), Trial()], Dynamics(), np.array([0, 0.8, -1.5] * 4))
    world.position_m[:] = [2.0, 0.0, 0.66]
    for _ in range(250):
        world.step(60 * (np.array([0, 0.8, -1.5] * 4) - world.q) - 2 * world.dq, np.ones(2, bool))
    np.testing.assert_allclose(world.soles_m().min(-1), [0.3, 0.0], atol=0.025)


def test_the_controllers_own_stops_and_limits_end_a_trial(tmp_path, stander):
    def stop(bundle, **limits):
        return run(bundle, {"": Trial()}, 2.02, LIMITS.model_copy(update=limits))[""].stop

    runaway = Bundle.load(make_bundle(tmp_path / "a", bias=50 * np.eye(12)[4]))
    assert stop(runaway) == "runaway action for FL_thigh_joint"
    assert stop(stander, saturation_share=0.05).endswith("stays at its torque limit")
    assert stop(Bundle.load(make_bundle(tmp_path / "b", kp=1, kd=0.1))) == "collapse"


def test_a_dynamics_file_changes_every_trial_and_the_model(stander, standing):
    trials = plan(CommandSpec(), Dynamics(delay_ms=25, payload_kg=3, floor_friction=0.5, motor_strength=0.9))
    track = next(trial for trial in trials if trial.suite == "track")
    assert (track.delay_ms, track.payload_kg, track.friction, track.strength[0]) == (25, 3, 0.5, 0.9)
    assert min(trial.payload_kg for trial in trials if trial.suite == "payload") == 5
    nose_heavy = run(stander, {"": Trial()}, com_offset_m=(0.1, 0, 0))[""]
    assert nose_heavy.rms_nm[2] > standing["plain"].rms_nm[2] + 0.5


def test_the_trunk_carries_an_arm_as_worked_out_by_hand():
    assert_carries_the_arm(TrialWorld([Trial()], ARM, np.array([0, 0.8, -1.5] * 4)).model)


def test_no_trial_leaves_the_trained_ranges():
    twists = np.array([x.twist for x in plan(CommandSpec(ranges={"vx": (0.1, 0.4)}), Dynamics())])
    assert (twists.min(), twists.max(), twists[:, 1:].any()) == (0, 0.4, False)


@pytest.fixture(scope="module")
def trot():
    return run(make_trotter(), {"": Trial(command=Command(gait="trot"), delay_ms=0)}, 6.0)[""]


def test_delay_makes_the_legs_that_much_later():
    runs = run(make_trotter(stride_rad=0, lift_rad=0.05), {ms: Trial(delay_ms=ms) for ms in (0, 60)}, 3.2)
    prompt, late = runs[0].dq[:, 2], runs[60].dq[:, 2]
    assert np.argmin([np.abs(prompt[:100] - late[lag : lag + 100]).sum() for lag in range(15)]) == 6


def test_a_trot_matches_a_trot_and_not_a_pace(trot):
    spec = make_trotter().spec
    assert gait_match(trot, spec) > 0.75
    assert gait_match(replace(trot, trial=Trial(command=Command(gait="pace"))), spec) < 0.6


def test_odometry_follows_a_trotting_robot(trot):
    walked, believed = (x[-1] - x[0] for x in (trot.position_m, trot.estimated_position_m))
    assert not trot.stop and np.linalg.norm(walked) > 1.5
    assert np.linalg.norm(believed - walked) < 0.05 * np.linalg.norm(walked)
    assert np.sqrt(((trot.estimated_velocity - trot.velocity) ** 2).sum(1).mean()) < 0.08


def test_a_real_motor_gives_less_than_an_ideal_one_at_speed():
    trials = {"ideal": Trial(ideal_motors=True), "real": Trial()}
    runs = run(make_trotter(frequency=12, stride_rad=0.5), trials)
    assert runs["real"].saturated.sum() > runs["ideal"].saturated.sum()
    assert runs["real"].peak_nm[1::3].max() <= 23.4 < runs["ideal"].peak_nm[1::3].max() <= 23.7


def test_chatter_counts_fast_motion_alone():
    time_s = np.arange(600)[:, None] / 100
    dq = 5 * np.sin(2 * np.pi * 3 * time_s) + np.array([0, 2]) * np.sin(2 * np.pi * 25 * time_s)
    np.testing.assert_allclose(chatter(dq), [0, np.sqrt(2)], atol=1e-9)


def test_odometry_misses_none_of_physxs_brief_landings():
    (run,) = simulate("default", [Command(1.0)], seconds=3.0, engine="physx")
    assert np.sqrt(np.square(run.estimated_velocity - run.velocity)[:, :2].sum(1).mean()) < 0.025

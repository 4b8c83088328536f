"""What training adds for obstacles, against values worked out by hand."""

import pytest
import torch

from go2_policy import Controller, RobotState
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import GAITS, TIMING
from go2_training.env.reward_terms import chin_clearance, feet_stumble, step_clearance
from go2_training.env.terrain import TerrainConfig
from go2_training.walk.teacher import joint_lesson
from support.training import PLAIN, commanded, fine_tuner, idle, make_env, place

# A ring 0.2 m high from 0.6 to 1.9 m inside the tile's edge.
PLATFORM = {"kind": "mesh", "levels": 1, "shares": {"platform": 1}, "platform_m": 0.2}
SEEING = {"policy": {"observation": {"terms": {"height_scan": {"history": [0]}}}}}


def test_the_new_tiles_have_their_heights_and_leave_the_start_clear():
    ring = TerrainConfig(**PLATFORM).build().relief[1][20:50, 50]
    assert ring.tolist() == [0] * 6 + [0.2] * 13 + [0] * 11
    bars = (
        TerrainConfig(kind="mesh", levels=1, shares={"thresholds": 1}, obstacle_m=0.06)
        .build()
        .relief[1][20:50, 50]
    )
    assert bars.nonzero()[0].tolist() == [6, 14, 22] and 0.04 < bars[bars > 0].min() <= bars.max() <= 0.06


def test_the_clearance_costs_are_paid_only_before_a_step():
    env = make_env(PLAIN, {"terrain": PLATFORM}, count=2)
    for row, x_m in enumerate((3.0, 3.81)):  # The step is at 4.1, just under the second one's chin.
        place(env, [row], position_m=[x_m, 3.0, 0.32])
    env.commands.values = commanded(env, vx=0.6).clone()
    env.pipeline.cycle[:] = 0.25  # One pair of feet is in the middle of its swing.
    state = env._state(env.backend.read())
    assert chin_clearance(state, None).tolist() == pytest.approx([0, 0.2 + 0.06 - (0.32 - 0.105)], abs=1e-4)
    below_m = 0.2 + 0.05 + 0.022 - state.foot_height_m[1, 0].item()
    assert step_clearance(state, None).tolist() == pytest.approx([0, below_m], abs=1e-3)
    state.forces_n = state.forces_n.clone()
    state.forces_n[:, :2] = torch.tensor([[30.0, 0, 5], [30.0, 0, 60]])
    assert feet_stumble(state, None).tolist() == [1, 1]


def test_eased_weights_apply_on_uneven_tiles_at_speed_and_just_after_a_kick():
    rewards = {"eased": {"torques": -1.0}, "eased_above_m_s": 0.9, "eased_for_s": 0.06, "ramp_s": 0}
    kicks = {"push_m_s": 0.1, "push_interval_s": 0.2, "kick_share": 1, "kick_m_s": 2}
    terrain = {**PLATFORM, "shares": {"flat": 2, "platform": 1}}
    env = make_env(PLAIN, {"rewards": rewards, "terrain": terrain, "randomization": kicks}, count=3)
    env.commands.values = torch.cat([commanded(env, vx=vx)[:1] for vx in (0.5, 1.0, 0.5)])
    eased, speeds = [], []
    for _ in range(14):
        env.step(idle(env))
        eased.append(env.state.eased.tolist())
        speeds.append(env.state.robots.lin_vel_world[:, :2].norm(dim=1))
    assert eased == [[False, True, True]] * 9 + [[True] * 3] * 3 + [[False, True, True]] * 2
    assert (speeds[9] > 1.5).tolist() == [True, True, False] and speeds[8].max() < 0.5
    weights = env.rewards.weights_for(env.state.eased)[:, env.rewards.names.index("torques")]
    assert (weights / 0.02).tolist() == pytest.approx([-1e-4, -1, -1])


def test_eased_near_steps_leaves_the_level_part_of_a_tile_strict():
    rewards = {"eased": {"torques": -1.0}, "eased_near_steps": True}
    env = make_env(PLAIN, {"rewards": rewards, "terrain": PLATFORM}, count=2)
    for row, x_m in enumerate((3.0, 3.6)):  # The scan reaches 0.8 m ahead, and the step is at 4.1.
        place(env, [row], position_m=[x_m, 3.0, 0.32])
    assert env.state.eased.tolist() == [False, True]


def test_plain_commands_that_go_any_way_keep_the_first_gait():
    terrain = {**PLATFORM, "plain_share": 1, "any_way_share": 0.5}
    values = make_env({"terrain": terrain}, count=400).commands.values
    # Half go any way, three quarters of those have a vx, and half of these are backwards.
    assert float((values[:, 0] < 0).float().mean()) == pytest.approx(0.5 * 0.92 * 0.75 / 2, abs=0.05)
    assert (values[:, 3:] == values[0, 3:]).all()


def test_plain_commands_are_straight_ahead_and_small_ones_are_small():
    terrain = {**PLATFORM, "shares": {"flat": 1, "platform": 1}, "plain_share": 1, "max_speed_m_s": 0.8}
    level, uneven = make_env(
        {"terrain": terrain, "commands": {"small_share": 1}}, count=200
    ).commands.values.chunk(2)
    assert 0.05 < level[:, 0].abs().max() <= 0.21 and 0.2 <= uneven[:, 0].min() <= uneven[:, 0].max() <= 0.8
    assert len(uneven[:, 3:].unique(dim=0)) == 1 < len(level[:, 3:].unique(dim=0))


def test_a_maps_errors_reach_the_policy_and_no_further_than_their_sizes():
    def scans(**errors):
        env = make_env(PLAIN, SEEING, {"terrain": PLATFORM, "map_errors": errors}, count=64)
        place(env, list(range(64)), position_m=[3.65, 3.0, 0.32])
        return env.sensors.sources["height_scan"][:, :, 5]

    exact = torch.tensor([0.32] * 13 + [0.12] * 4)
    assert torch.allclose(scans(floor_m=0.0), exact, atol=1e-5)
    assert 0.025 < (scans(floor_m=0.03) - exact).abs().max() <= 0.03
    assert ((scans(drift_m=0.1) - exact).abs() > 0.1).any(0).nonzero().flatten().tolist() == [12, 13]
    assert torch.allclose(scans(blank_share=1.0), torch.tensor(0.32), atol=1e-5)
    with pytest.raises(Go2Error, match="reads no height_scan"):
        make_env({"map_errors": {"floor_m": 0.1}})


def test_a_teacher_advises_only_after_a_kick_and_with_its_own_actions():
    kicks = {"push_m_s": 0.1, "push_interval_s": 0.4, "kick_share": 1, "kick_m_s": 2}
    still = {"commands": {"gait_shares": {"pace": 0, "bound": 0, "pronk": 0}, "standing_share": 1}}
    env = make_env(PLAIN, still, {"randomization": kicks}, count=2)
    agile = Bundle.load("agile")
    lesson, controller, asked = joint_lesson("after_kick", agile, env), Controller(agile), []
    readings = (getattr(env.sensors, name)[0].numpy() for name in ("quat_wxyz", "gyro", "q", "dq"))
    controller.step(RobotState(*readings))
    with torch.no_grad():
        assert lesson.teach()[0].tolist() == pytest.approx(controller.action.tolist(), abs=1e-4)
        for _ in range(21):
            env.step(idle(env))
            asked.append(bool(lesson.applies()[0]))
    assert asked == [False] * 19 + [True] * 2
    with pytest.raises(Go2Error, match="another kp"):
        joint_lesson("after_kick", agile, make_env({"randomization": kicks, "policy": {"kp": 20}}))


def test_copying_a_teacher_draws_the_actor_towards_it():
    def gap(*settings):
        ppo = fine_tuner(
            "agile", "quick", "env.count=16", "ppo.critic_warmup=0", "ppo.target_kl=1", *settings
        )
        for _ in range(4):
            ppo.learn(ppo.collect())
        with torch.no_grad():
            wanted = joint_lesson("undisturbed", Bundle.load("default"), ppo.env).teach()
            return (ppo.model.actor(ppo.env.observation.policy) - wanted).square().mean()

    assert gap("imitation.undisturbed={teacher: default, weight: 50}") < 0.6 * gap()


def test_robots_lent_to_a_plane_move_as_on_the_terrain_and_none_near_a_step_is():
    def stood(lent):
        bodies = {"randomization": {"payload_kg": [0, 5], "friction": [0.1, 1], "gravity_m_s2": [-1, 1]}}
        env = make_env(PLAIN, bodies, {"terrain": PLATFORM}, count=4)
        for row, x_m in enumerate((2.9, 3.2, 3.95, 4.7)):  # The platform starts at 4.1.
            place(env, [row], position_m=[x_m, 3.0, 0.55])
        assert env.backend._level.under(env.state.robots.position_m[:, :2].numpy()).tolist() == [1, 1, 0, 0]
        if not lent:
            env.backend._level = None
        for _ in range(25):
            env.step(idle(env))
        return env.state.robots.position_m, env.state.robots.q, env.state.forces_n / 100

    for found, expected in zip(stood(True), stood(False)):
        assert torch.allclose(found, expected, atol=2e-3)


def test_a_teacher_of_steps_advises_only_near_one_and_in_its_own_gait():
    rewards = {"eased": {"torques": -1.0}, "eased_near_steps": True}
    env = make_env(PLAIN, {"terrain": PLATFORM, "rewards": rewards}, count=3)
    # The platform begins at x = 4.05 m, and the scan reaches 0.8 m ahead.
    lesson = joint_lesson("near_steps", Bundle.load("agile"), env)
    for row, x_m in enumerate((3.0, 3.65, 3.65)):
        place(env, [row], position_m=[x_m, 3.0, 0.32])
    env.commands.values[:, TIMING] = torch.tensor([GAITS[gait] for gait in ("trot", "trot", "pace")])
    assert lesson.applies().tolist() == [False, True, False]
    with pytest.raises(Go2Error, match="eased_near_steps"):
        joint_lesson("near_steps", Bundle.load("agile"), make_env())

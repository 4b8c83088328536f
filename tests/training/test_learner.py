import pytest
import torch

from go2_policy import Command, Controller, Go2Error, RobotState
from go2_policy.pipeline.commands import COMMAND_NAMES
from go2_training.config import load_config
from go2_training.env.env import Observation
from go2_training.learn.ppo import advantages
from go2_training.learn.soap import Soap
from go2_training.learn.spread import relative_spread
from go2_training.learn_config import PpoConfig
from go2_training.networks.mirror import action_mirror, observation_mirror, privileged_mirror
from go2_training.walk.guide import guide_action
from support.training import PLAIN, commanded, fine_tuner, make_env, make_learner, place

SMALL = {
    "env": {"count": 8},
    "network": {"actor": [16, 16], "critic": [16]},
    "ppo": {"steps": 6},
    "imitation": None,
}


def learner(*changes, preset="quick"):
    return make_learner(load_config(preset, SMALL, *changes))


def test_advantages_bootstrap_a_time_out_but_not_a_fall():
    ones, never = torch.ones(3, 3), torch.zeros(3, 3, dtype=torch.bool)
    fell, timed_out = never.clone(), never.clone()
    fell[1, 1] = timed_out[1, 2] = True
    result = advantages(ones, 2 * ones, 4 * ones, fell, timed_out, PpoConfig(gamma=0.5, gae_lambda=0.5))
    # Each step's error is 1 + 0.5 × 4 - 2 = 1, or 1 - 2 on a fall, and carries back by a quarter.
    assert result.T.tolist() == [[1.3125, 1.25, 1], [0.75, -1, 1], [1.25, 1, 1]]


def test_a_time_out_is_valued_by_its_last_state_not_by_the_new_episodes_first():
    ppo, results = learner({"env": {"episode": {"length_s": 0.06}}}), []
    step = ppo.env.step
    ppo.env.step = lambda action: results.append(step(action)) or results[-1]
    batch = ppo.collect()
    last_value = ppo._value(results[2].final)
    returns = (batch.value + batch.advantage).view(6, 8)[2]
    assert torch.allclose(returns, results[2].reward + 0.97 * last_value, atol=1e-6)


def test_a_cut_keeps_a_new_command_out_of_the_advantages_before_it():
    def advantages_before(seed, cut):
        ppo = learner({"env": {"commands": {"interval_s": 0.06}, "episode": {"bootstrap_disturbances": cut}}})
        redraw = ppo.env.commands.redraw
        ppo.env.commands.redraw = lambda ids: ppo.env.random.generator.manual_seed(seed) and redraw(ids)
        return ppo.collect().advantage.view(6, 8)[:3]

    assert torch.equal(advantages_before(1, True), advantages_before(2, True))
    assert not torch.allclose(advantages_before(1, False), advantages_before(2, False), atol=1e-4)


@pytest.mark.parametrize(("each_step", "on_falling"), [(-0.1, -1.1), (0.1, 0.1)])
def test_under_a_sum_a_fall_forfeits_gains_but_is_no_way_out_of_costs(each_step, on_falling):
    ppo = learner({"env": {"rewards": {"combine": "sum"}}, "ppo": {"gamma": 0.9}})
    step, falls = ppo.env.step, torch.arange(8) == 0
    ppo.env.step = lambda action: step(action)._replace(reward=torch.full((8,), each_step), terminated=falls)
    batch = ppo.collect()
    assert (batch.value + batch.advantage)[0].item() == pytest.approx(on_falling, abs=1e-5)


@pytest.mark.parametrize("fill", ["zeros", "first"])
def test_a_long_history_is_kept_once_and_put_together_as_the_actor_saw_it(fill):
    changes = {"episode": {"length_s": 0.3}, "policy": {"observation": {"fill": fill}}}
    ppo, seen = learner({"env": changes, "ppo": {"steps": 11}}, preset="walk_these_ways"), []
    ppo.env.reset(stagger=True)
    ppo.collect()
    step = ppo.env.step
    ppo.env.step = lambda action: seen.append(ppo.env.observation.policy) or step(action)
    kept, rows = ppo.collect().observation, torch.randperm(88)
    assert torch.equal(kept.index_select(0, rows), torch.cat(seen)[rows])
    assert kept._frames.numel() == (29 + 11) * 8 * 70


def test_a_gradient_that_is_not_finite_ends_the_run():
    ppo = learner()
    batch = ppo.collect()
    batch.advantage[3] = torch.inf
    with pytest.raises(Go2Error, match="not finite"):
        ppo.learn(batch)


def test_soap_solves_a_skewed_least_squares_problem_far_better_than_adam():
    torch.manual_seed(0)
    inputs = torch.randn(64, 8) @ (torch.linalg.qr(torch.randn(8, 8))[0] * torch.logspace(0, -2, 8)).T
    wanted, errors = inputs @ torch.randn(8, 4), []
    for kind in (Soap, torch.optim.Adam):
        weight = torch.zeros(4, 8, requires_grad=True)
        optimizer = kind([weight], lr=0.02)
        for _ in range(300):
            optimizer.zero_grad()
            error = (inputs @ weight.T - wanted).square().mean()
            error.backward()
            optimizer.step()
        errors.append(error.item())
    assert errors[0] < errors[1] / 10


def test_the_mirror_maps_what_a_robot_sees_to_what_its_mirror_image_sees():
    env = make_env(PLAIN, count=2)
    env.commands.redraw = lambda ids: None
    env.commands.values = torch.cat(
        [commanded(env, vx=0.3, vy=0.2 * side, yaw_rate=side, roll=0.1 * side)[:1] for side in (1, -1)]
    )
    for row, side in enumerate((1, -1)):
        place(env, [row], quat_wxyz=[0.99, 0.05 * side, 0.05, 0.1 * side], gyro=[side, 0.5, -side])
    env.pipeline.cycle[1] = 0.5  # A mirrored trot is half a cycle on.
    action = torch.linspace(-1, 1, 12)
    image = action[[3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]] * torch.tensor([-1, 1, 1] * 4)
    for _ in range(4):
        seen = env.step(torch.stack([action, image])).observation
    policy, privileged = observation_mirror(env.config.policy), privileged_mirror(env)
    assert (seen.policy[0] - seen.policy[1]).abs().max() > 1
    assert torch.allclose(policy(seen.policy[0]), seen.policy[1], atol=0.02)
    assert torch.allclose(privileged(seen.privileged[0]), seen.privileged[1], atol=0.02)


@pytest.mark.parametrize("estimator", [None, [8]])
def test_a_mirrored_actor_stays_symmetric_as_it_learns(estimator):
    ppo = learner({"network": {"estimator": estimator}})
    before, spec = ppo.weights.clone(), ppo.env.config.policy
    ppo.learn(ppo.collect())
    seen, done = observation_mirror(spec), action_mirror(ppo.env)
    observation = torch.randn(5, len(seen.order))
    assert (ppo.weights - before).abs().max() > 1e-3
    assert torch.allclose(ppo.model.actor(seen(observation)), done(ppo.model.actor(observation)), atol=1e-5)


def test_a_lopsided_task_refuses_the_mirror():
    with pytest.raises(Go2Error, match="default_pose is not left-right symmetric"):
        learner({"env": {"policy": {"default_pose": [0.1, 0.8, -1.5] * 4}}})


def test_the_adaptation_module_learns_to_estimate_privileged_values():
    changes = {"env": {"randomization": {"friction": 2.0}}, "network": {"estimator": [16]}}
    ppo = learner(changes, preset="walk_these_ways")
    errors = [ppo.learn(ppo.collect())["estimator_loss"] for _ in range(5)]
    assert errors[-1] < errors[0] / 5


def test_a_fine_tuned_actors_first_update_does_not_wreck_it():
    ppo = fine_tuner("default", "env.count=32", "ppo.critic_warmup=3")
    *held, first = (ppo.learn(ppo.collect())["kl"] for _ in range(4))
    assert max(held) < 1e-5 < first < 0.1


def test_a_fine_tunes_new_critic_keeps_learning_while_its_actor_creeps():
    def error_left(*overrides):
        creeping = ["ppo.learning_rate=1.0e-6", "ppo.rate_limits=[1.0e-6, 1.0e-6]", "ppo.critic_warmup=0"]
        ppo = fine_tuner("default", "level", "env.count=8", *creeping, *overrides)
        batch = ppo.collect()
        assert ppo.learn(batch)["kl"] < 1e-3
        error = ppo._value(Observation(batch.observation, batch.privileged)) - batch.value - batch.advantage
        return error.square().mean() / batch.advantage.square().mean()

    assert error_left() < 0.5 and error_left("ppo.min_critic_rate=0") > 0.9


def test_a_new_actor_can_start_by_copying_a_bundle():
    ppo = learner({"imitation": {"warm_start": {"iterations": 9, "teacher": "agile"}}})
    controller, sensors = Controller.load("agile"), ppo.env.sensors
    state = RobotState(*(x[0].numpy() for x in (sensors.quat_wxyz, sensors.gyro, sensors.q, sensors.dq)))
    controller.step(state, Command(**dict(zip(COMMAND_NAMES, ppo.env.commands.values[0].tolist()))))
    batch = ppo.collect()
    assert batch.advice[0].numpy() == pytest.approx(controller.action, abs=1e-4)
    for _ in range(9):
        ppo.learn(batch)
    error = (ppo.actor(batch.observation) - batch.advice).square().mean()
    assert error < 0.7 * (batch.mean - batch.advice).square().mean()


def test_the_guide_trots_the_way_it_is_told():
    env = make_env(PLAIN, count=2)
    env.commands.values = torch.cat([commanded(env, vx=vx)[:1] for vx in (0.6, -0.6)])
    for _ in range(75):
        assert not env.step(guide_action(env)).terminated.any()
    forward, backward = env.state.robots.position_m[:, 0].tolist()
    assert forward > 0.3 and backward < -0.3


@pytest.mark.parametrize("preset", ["quick", "walk_these_ways"])
def test_the_trainer_and_the_controller_give_the_same_observations_and_targets(preset, tmp_path):
    changes = {"env": {"count": 1, "noise": None, "randomization": {"gravity_m_s2": 0}}}
    ppo = learner(changes, {"ppo": {"minibatches": 1}}, preset=preset)
    ppo.average *= 1.5
    ppo.export({}).save(tmp_path)
    env, actor, controller = ppo.env, ppo.averaged_actor(), Controller.load(tmp_path)
    for _ in range(60):
        robots, seen = env.state.robots, env.observation.policy
        state = RobotState(*(x[0].numpy() for x in (robots.quat_wxyz, robots.gyro, robots.q, robots.dq)))
        out = controller.step(state, Command(**dict(zip(COMMAND_NAMES, env.commands.values[0].tolist()))))
        assert controller.observation == pytest.approx(seen[0].numpy(), abs=1e-5)
        if env.step(actor(seen)).terminated.any():
            controller.reset()
        else:
            assert out.q == pytest.approx(env.motors.targets[0, 0].numpy(), abs=1e-5)
    assert abs(controller.action).max() > 0.05


def test_the_spread_of_advantages_is_the_states_and_not_the_samples():
    torch.manual_seed(0)
    hard = torch.arange(4000) % 2
    features = torch.cat([hard[:, None].float(), torch.randn(4000, 5), torch.zeros(4000, 1)], 1)
    advantage = torch.randn(4000) * (1 + 4 * hard)
    advantage[0] = -100  # A fall out of the blue.
    spread = relative_spread(features, advantage)
    assert 3.3 < spread[1::2].mean() / spread[::2].mean() < 5
    assert spread[0].item() == pytest.approx(spread[::2].mean().item(), rel=0.15)
    assert (relative_spread(features, torch.zeros(4000)) - 1).abs().max() < 1e-3


def test_advantage_scaling_learns_from_quiet_states_that_noisy_ones_would_drown():
    def gain(advantage_scaling):
        ppo = learner(
            {
                "env": {"count": 128},
                "ppo": {"advantage_scaling": advantage_scaling},
                "network": {"mirror": False},
            }
        )
        batch = ppo.collect()
        noisy = torch.arange(len(batch.value)) % 2
        batch.privileged[:, 0] = 30 * noisy
        # In quiet states, more of the first action pays. In the others, it is all luck.
        luck = 30 * torch.randn(len(noisy), generator=torch.Generator().manual_seed(0))
        batch.advantage.copy_(torch.where(noisy > 0, luck, (batch.action - batch.mean)[:, 0]))
        ppo.learn(batch)
        return (ppo.model.actor(batch.observation) - batch.mean)[:, 0].mean().item()

    assert gain(1) > 1.5 * max(gain(0), 0.003)

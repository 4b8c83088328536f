"""The shipped policy does what its card says. `pytest -s` prints the card's table."""

import itertools

import pytest
import torch

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.pipeline.spec import PolicySpec
from go2_training.config import load_config
from go2_training.env.env import Go2Env
from go2_training.env.rewards import centered
from go2_training.networks.bundles import load_actor
from support.training import PLAIN, commanded, make_env

GAITS = ("trot", "pace", "bound", "pronk")
BUNDLE = Bundle.load("default")
RANGES = BUNDLE.spec.commands.ranges


def achieved(name, states):
    """A column for each robot."""

    def series(read):
        return torch.stack([read(state) for state in states])

    if name == "frequency":
        heights = series(lambda s: s.foot_height_m[:, 0])
        spectrum = torch.fft.rfft(heights - heights.mean(0), 1000, 0).abs()
        return spectrum.argmax(0) / (1000 * BUNDLE.spec.dt)
    if name == "swing_height":
        return series(lambda s: s.foot_height_m - 0.022).amax(0).mean(1)
    reads = {
        "vx": lambda s: s.lin_vel[:, 0],
        "vy": lambda s: s.lin_vel[:, 1],
        "yaw_rate": lambda s: s.robots.gyro[:, 2],
        "body_height": lambda s: s.body_height_m - 0.3,
        "pitch": lambda s: s.gravity[:, 0].asin(),
        "roll": lambda s: -s.gravity[:, 1].asin(),
        "stance_width": lambda s: (s.foot_xy_m[1][:, 1::2] - s.foot_xy_m[1][:, 0::2]).mean(1),
        "stance_length": lambda s: (s.foot_xy_m[0][:, :2] - s.foot_xy_m[0][:, 2:]).mean(1),
        "gait": lambda s: ((s.desired_contact > 0.5) == (s.foot_contact > 0)).double().mean(1),
    }
    return series(reads[name]).mean(0)


def walking(*phases, steps):
    """The states of robots at 0.5 m/s with 10 ms of delay. Each phase has a command for each robot."""
    settings = {"policy": BUNDLE.spec.model_dump(mode="json", include=set(PolicySpec.model_fields))}
    settings.update(commands={"interval_s": 99}, randomization={"delay_ms": 10, "joint_friction_nm": 0.2})
    settings["apply_trims"] = True
    count = len(phases[0])
    env, network, states = make_env(PLAIN, settings, count=count), BUNDLE.network(count), []
    for commands in phases:
        env.commands.values = torch.cat([commanded(env, **{"vx": 0.5, **each})[:1] for each in commands])
        for _ in range(steps):
            assert not env.step(torch.from_numpy(network(env.observation.policy.numpy()))).terminated.any()
            states.append(env.state)
    return states


@pytest.fixture(scope="module")
def results():
    """Each command at both ends of its range."""
    cases = [(name, end) for name in RANGES for end in RANGES[name]] + [("gait", gait) for gait in GAITS]
    states = walking([{name: value} for name, value in cases], steps=250)
    return {case: achieved(case[0], states[100:])[row].item() for row, case in enumerate(cases)}


@pytest.mark.parametrize("name", RANGES)
def test_a_command_has_the_effect_that_the_card_states(results, name):
    low, high = RANGES[name]
    start = f"| `{name}` | {low:g} to {high:g} | "
    print(f"\n{start}{results[name, low]:.2f} to {results[name, high]:.2f} |")
    stated = (BUNDLE.path / "README.md").read_text().split(start)[1].split(" |")[0].split(" to ")
    assert [results[name, low], results[name, high]] == pytest.approx(
        list(map(float, stated)), abs=0.015, rel=0.02
    )


@pytest.mark.parametrize("name", ["vx", "vy", "yaw_rate"])
def test_velocity_is_followed_within_15_percent_at_the_ends_of_its_range(results, name):
    assert [results[name, end] for end in RANGES[name]] == pytest.approx(RANGES[name], rel=0.15)


@pytest.mark.parametrize("gait", GAITS)
def test_nine_contacts_in_ten_match_the_gait(results, gait):
    assert round(results["gait", gait], 9) >= 0.9


@pytest.fixture(scope="module")
def shares_of_top_speed():
    """By gait and end of its own range of vx."""
    ends = [BUNDLE.spec.commands.clamp(Command(vx, gait=gait)) for gait in GAITS for vx in RANGES["vx"]]
    halves, wholes = ([{"gait": end.gait, "vx": share * end.vx} for end in ends] for share in (0.5, 1))
    speeds = achieved("vx", walking(halves, wholes, steps=150)[200:]).tolist()
    return {(end.gait, end.vx > 0): speed / end.vx for end, speed in zip(ends, speeds)}


@pytest.mark.parametrize("ahead", [True, False])
@pytest.mark.parametrize("gait", GAITS)
def test_each_gait_keeps_within_15_percent_of_its_top_speeds(shares_of_top_speed, gait, ahead):
    assert shares_of_top_speed[gait, ahead] == pytest.approx(1, abs=0.15)


def test_any_gait_changes_to_any_other_without_a_stumble():
    before, after = zip(*itertools.permutations([{"gait": gait} for gait in GAITS], 2))
    states = walking(before, after, steps=107)[107:]
    assert max(state.gravity[:, :2].norm(dim=1).max() for state in states) < 0.25
    assert min(state.lin_vel[:, 0].min() for state in states) > 0.1
    assert not any(state.force_sizes_n[:, 4:].any() for state in states)  # Only feet touch the ground.
    assert achieved("gait", states[40:]).min() >= 0.85


def test_under_the_default_preset_a_fall_costs_more_than_nine_in_ten_catches_of_a_hard_kick():
    kicks = {"kick_share": 0.5, "kick_m_s": [2.5, 3.8], "push_interval_s": 4.0}
    config = load_config("default").changed([{"env": {"count": 96, "randomization": kicks}}])
    env, actor = Go2Env(config.env, threads=1), load_actor(BUNDLE)
    for _ in range(config.env.steps(4.0)):
        env.step(actor(env.observation.policy))
    caught, cost = env.just_kicked, 0
    for step in range(100):
        result = env.step(actor(env.observation.policy))
        caught = caught & ~result.terminated
        cost = cost - config.ppo.gamma**step * centered(result.reward, result.terminated, env.was_eased)
    assert caught.sum() >= 8
    assert cost[caught].quantile(0.9) < -config.env.rewards.termination * BUNDLE.spec.dt

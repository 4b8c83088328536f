"""A run that favours one side trains without the mirror, and says so."""

import pytest

from go2_policy.bundle.bundle import Bundle
from go2_policy.plugins import REWARDS
from go2_training.config import load_config
from go2_training.env.config import RandomizationConfig
from go2_training.env.terms import bind
from go2_training.walk.lopsided import favours_a_side, lopsided_robot, lopsided_term
from support.runs import TINY, train
from support.training import make_env

PLUGIN = """
from go2_policy.plugins import *
@reward_term
def paw(state): return state.foot_height_m[:, 0]
@reward_term
def paws(state): return state.foot_height_m[:, :2].sum(1) + state.before.actions[0].square().sum(1)
@termination_term
def leaning_left(state): return state.gravity[:, 1] > 0.5
"""


def load(y_m):
    return {"payloads": [{"mass_kg": 3, "position_m": [0.1, y_m, 0.1], "size_m": [0.1, 0.1, 0.1]}]}


def test_a_reward_on_one_paw_turns_the_mirror_off_and_the_run_goes_on(tmp_path, capsys, own_plugins):
    (tmp_path / "sides.py").write_text(PLUGIN)
    train(tmp_path, *TINY, f"plugins={tmp_path}/sides.py", "env.rewards.weights.paw=1", "--iterations=1")
    assert "network.mirror off: the reward term paw" in capsys.readouterr().err
    assert not Bundle.load(tmp_path / "bundle").spec.origin["network"]["mirror"]
    assert not load_config(tmp_path / "config.yaml").network.mirror
    assert lopsided_term(make_env({"rewards": {"weights": {"paw": 0, "paws": 1}}})) is None
    assert "leaning_left" in lopsided_term(make_env({"terminations": {"leaning_left": True}}))


def test_none_of_our_own_terms_favours_a_side_even_on_a_terrain():
    env = make_env({"terrain": {"kind": "mesh", "levels": 1}}, preset="walk_these_ways", count=128)
    assert [x for x in REWARDS if favours_a_side(bind(REWARDS[x], x, {}, env.config.rewards), env)] == []


@pytest.mark.parametrize(
    "randomization, lopsided",
    [
        ({"dynamics": load(0.1)}, True),
        ({"dynamics": load(0.0)}, False),
        ({"dynamics": {"com_offset_m": [0.05, -0.02, 0]}}, True),
        ({"dynamics": {"com_offset_m": [0.05, 0.002, 0]}}, False),
        ({"com_offset_m": [0, 0.06]}, True),
        ({"dynamics": {"motor_strength": [1] * 11 + [0.7]}}, True),
        ({"dynamics": {"joint_friction_nm": [0.1, 0.2, 0.9] * 4}}, False),
    ],
)
def test_a_load_to_one_side_or_one_weak_motor_is_lopsided(randomization, lopsided):
    assert bool(lopsided_robot(RandomizationConfig.parse(randomization, ""))) == lopsided

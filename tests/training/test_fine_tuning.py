"""`--from`, and what a bundle claims."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from go2_policy.bundle.bundle import Bundle
from go2_training.cli.train import resolve
from go2_training.config import load_config, presets
from go2_training.walk.claims import POSTURES
from support.runs import TINY, refusal, train
from support.training import fine_tuner, make_learner

SMALL = TINY[:3]
OWN = [
    "env.commands.gait_shares={pace: 0, bound: 0, pronk: 0}",
    "env.rewards.weights.dof_vel=-0.25",
    "env.randomization.payload_kg=[3,4]",
]


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    train(folder, *TINY, *OWN, "--iterations=2")
    return Path(shutil.copytree(folder / "bundle", tmp_path_factory.mktemp("elsewhere") / "policy"))


def actions(bundle, seen):
    return bundle.network(len(seen))(seen)


def test_a_bundle_moved_away_from_its_run_still_passes_on_its_config(parent, tmp_path):
    train(tmp_path, "--from", parent, "--workers=1", "--iterations=1")
    config = load_config(tmp_path / "config.yaml")
    assert config.env.rewards.weights["dof_vel"] == -0.25 and config.env.randomization.payload_kg == (3, 4)
    assert Bundle.load(tmp_path / "bundle").spec.commands.gaits == ("trot",)


def test_a_released_bundle_passes_on_the_config_of_its_run():
    stored = Path(__file__).parents[1] / "formats" / "v1" / "run"
    config, old = resolve(["--out=x", f"--from={stored}/bundle"])[1], load_config(stored / "config.yaml")
    assert config.env.count == old.env.count != load_config("quick").env.count


def test_the_actor_and_its_claims_stay_until_the_new_critic_is_ready(parent, tmp_path):
    old, seen = Bundle.load(parent), np.ones((1, len(Bundle.load(parent).spec.slots())), np.float32)
    more = ["env.commands.gait_shares.pace=1", "env.policy.commands.ranges.vy=[-2,2]"]
    train(tmp_path, "--from", parent, "--workers=1", *more, "ppo.critic_warmup=2", "--iterations=2")
    held = Bundle.load(tmp_path / "bundle")
    assert np.array_equal(actions(held, seen), actions(old, seen)) and held.spec.commands == old.spec.commands
    train(tmp_path, "--resume", "--iterations=3")
    tuned = Bundle.load(tmp_path / "bundle")
    assert not np.array_equal(actions(tuned, seen), actions(old, seen))
    assert tuned.spec.commands.gaits == ("trot", "pace") and tuned.spec.commands.ranges["vy"] == (-2, 2)


def test_a_named_config_brings_its_commands_and_none_keeps_the_parents():
    old = Bundle.load("default").spec
    alone, named = (resolve([*config, "--from=default", "--out=x"])[1] for config in ([], ["agile"]))
    assert (alone.name, alone.env.policy.commands.ranges) == ("default", old.commands.ranges)
    assert named.env.policy.commands == load_config("agile").env.policy.commands != old.commands
    assert named.env.policy.observation == old.observation


@pytest.mark.parametrize("policy", ["default", "agile"])
@pytest.mark.parametrize(
    "preset", [name for name in presets() if load_config(name).task == "walk" and name != "student"]
)
def test_every_walking_preset_starts_with_the_actions_of_every_shipped_walking_policy(preset, policy):
    small = ["--backend=mujoco", "env.count=8"]
    if load_config(preset).env.terrain.kind != "plane":
        small.append("env.terrain={levels: 1, variants: 1, start_levels: [0, 0]}")
    ppo = fine_tuner(policy, preset, *small, "ppo.steps=2", "ppo.minibatches=1")
    seen, slots = ppo.env.observation.policy, ppo.env.config.policy.slots()
    places = [slot[:3] for slot in slots]
    old = [places.index(slot[:3]) for slot in Bundle.load(policy).spec.slots()]
    grows = preset in ("perceptive", "climber") or (preset, policy) == ("default", "agile")
    assert (len(old) < len(slots)) == grows
    expected = actions(Bundle.load(policy), seen[:, old].numpy())
    assert ppo.collect().mean[:8].numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("preset, actor", [("quick", (256, 128)), ("perceptive", (384, 192))])
def test_a_preset_gives_one_config_by_its_name_its_path_a_copy_and_a_file_that_extends_it(
    preset, actor, tmp_path
):
    (tmp_path / "mine.yaml").write_text(f"name: {preset}\nextends: {presets()[preset]}")
    sources = preset, presets()[preset], shutil.copy(presets()[preset], tmp_path), tmp_path / "mine.yaml"
    named, *others = (resolve([str(source), "--from=agile", "--out=x"])[1] for source in sources)
    assert others == [named] * 3 and (named.network.actor, named.ppo.target_kl) == (actor, 0.01)


def test_a_users_file_adds_an_observation_to_a_trained_policy_but_cannot_rescale_one(tmp_path, capsys):
    (tmp_path / "add.yaml").write_text("env: {count: 8, policy: {observation: {terms: {accel: {}}}}}")
    ppo = fine_tuner("default", str(tmp_path / "add.yaml"))
    seen, slots = ppo.env.observation.policy, ppo.env.config.policy.slots()
    old = [i for i, slot in enumerate(slots) if slot.term != "accel"]
    expected = actions(Bundle.load("default"), seen[:, old].numpy())
    assert len(old) < len(slots)
    assert ppo.averaged_actor()(seen).detach().numpy() == pytest.approx(expected, abs=1e-4)
    (tmp_path / "scale.yaml").write_text("env: {policy: {observation: {terms: {gravity: {scale: 1}}}}}")
    assert "terms.gravity" in refusal(capsys, tmp_path / "run", tmp_path / "scale.yaml", "--from=default")


@pytest.mark.parametrize("blind_to", [(), ("pitch", "stance_width")])
def test_a_posture_is_claimed_only_if_the_robots_follow_it(blind_to):
    ppo = fine_tuner(
        "default", "env.count=96", "env.commands.default_share=0", "env.randomization.push_m_s=0"
    )
    env, actor = ppo.env, ppo.averaged_actor().requires_grad_(False)
    shown = torch.tensor(
        [slot.part not in blind_to or slot.term != "commands" for slot in env.config.policy.slots()]
    )
    for step in range(70):
        env.step(actor(env.observation.policy * shown))
        if step > 35:
            ppo.task.after_learning()
    assert set(POSTURES) - set(ppo.export({}).spec.commands.ranges) == set(blind_to)


def test_an_untrained_actor_claims_no_posture_nor_a_speed_that_the_terrain_never_asked_for():
    terrain = {"kind": "mesh", "levels": 1, "shares": {"rough": 1}, "max_speed_m_s": 0.5}
    ranges = (
        make_learner(load_config("quick", {"env": {"count": 8, "terrain": terrain}}))
        .export({})
        .spec.commands.ranges
    )
    assert not set(POSTURES) & set(ranges) and ranges["vx"] == ranges["vy"] == (-0.5, 0.5)


def test_a_bundle_holds_no_path_and_asks_for_its_plugin_file_by_name(tmp_path, capsys, own_plugins):
    plugin = tmp_path / "private" / "mine.py"
    plugin.parent.mkdir()
    plugin.write_text("from go2_policy.plugins import *\n@reward_term\ndef old(state): return state.age\n")
    (plugin.parent / "mine.yaml").write_text("plugins: [mine.py]\nenv: {rewards: {weights: {old: 1}}}")
    train(tmp_path / "a", plugin.parent / "mine.yaml", *TINY, "--iterations=1")
    again = ["--from", tmp_path / "a" / "bundle", "--workers=1"]
    assert "plugins=mine.py" in refusal(capsys, tmp_path / "b", *again)
    train(tmp_path / "b", *again, f"plugins={plugin}")
    for path in tmp_path.glob("*/bundle/*"):
        assert not any(word in path.read_bytes() for word in (b"private", tmp_path.name.encode()))
    assert Bundle.load(tmp_path / "b" / "bundle").spec.plugins == {}  # The robot computes no reward.

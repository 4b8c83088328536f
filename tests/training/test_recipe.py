import re
from pathlib import Path

import pytest
import torch
import yaml

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_training.config import differences, flatten, load_config
from go2_training.migrations import current_config
from go2_training.run.recipe import read_recipe, recipes
from go2_training.settings.inherit import recorded_config
from go2_training.settings.new_run import new_config

FROM_SCRATCH = Path(__file__).parents[2] / "examples/from_scratch"
TINY = {"workers": 1, "env.count": 8, "ppo.steps": 8, "imitation.warm_start.iterations": 0}


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    monkeypatch.setattr("go2_training.run.trainer.plot_curves", lambda *_: None)


STAGES = [
    {"config": "quick", "until": 2, "settings": TINY},
    {"config": "own.yaml", "until": 1, "settings": {**TINY, "ppo.critic_warmup": 0}},
    {"until": 3, "settings": {"env.rewards.weights.torques": -0.5}},
]


def run(folder, out, stages, *options):
    (folder / "own.yaml").write_text("ppo: {gamma: 0.9}")
    (folder / "recipe.yaml").write_text(yaml.safe_dump({"stages": stages}))
    return main(["recipe", str(folder / "recipe.yaml"), "--out", str(folder / out), *options])


def test_stages_chain_and_a_recipe_that_was_cut_short_ends_with_the_same_weights(tmp_path, capsys):
    assert run(tmp_path, "whole", STAGES) == run(tmp_path, "cut", STAGES[:2]) == 0
    capsys.readouterr()
    assert run(tmp_path, "cut", STAGES) == 0 and capsys.readouterr().out.count("Stage") == 1
    origin = Bundle.load(tmp_path / "cut/run-2/bundle").spec.origin
    assert (origin["iterations"], origin["fine_tuned_from"]["iterations"]) == (3, 2)
    config = origin["resolved_config"]
    assert (config["ppo"]["gamma"], config["env"]["rewards"]["weights"]["torques"]) == (0.9, -0.5)
    whole, cut = (
        torch.load(tmp_path / out / "run-2/checkpoint.pt")["ppo"]["average"] for out in ("whole", "cut")
    )
    assert torch.equal(whole, cut)
    assert main(["recipe", str(tmp_path / "recipe.yaml"), "--out", str(tmp_path / "cut"), "--share=0.5"]) == 2
    first, second, third = STAGES
    for stages, cause in [
        ([{**first, "settings": {**TINY, "seed": 4}}, second, third], "in stage 1 seed was 0, not 4"),
        ([{**first, "until": 3}, second, third], "stage 1 ended at iteration 2, not 3"),
        ([first, second], "stage 2 ended at iteration 3, not 1"),
        (
            [first, {**second, "until": 2}, third],
            "in stage 2 env.rewards.weights.torques was -0.5, not -0.0001",
        ),
        ([first, second, {"until": 3}], "in stage 3 env.rewards.weights.torques was -0.5"),
    ]:
        capsys.readouterr()
        assert run(tmp_path, "cut", stages) == 2 and cause in capsys.readouterr().err
    assert run(tmp_path, "cut", STAGES) == 0 and "Stage" not in capsys.readouterr().out
    (tmp_path / "cut/share.yaml").write_text(
        "share: 1.0"
    )  # A folder whose runs kept only their last settings.
    saved = tmp_path / "cut/run-2/config.yaml"
    load_config(saved).write(saved)
    assert run(tmp_path, "cut", STAGES) == 0 and run(tmp_path, "cut", [first, second, {"until": 3}]) == 2


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ({"until": 9, "settings": {"ppo.gama": 0.9}}, "stage 2"),
        ({"until": 9, "settings": {"network.actor": [8]}}, "cannot change network"),
        ({"until": 2}, "must end after"),
        ({"until": 9, "settings": {"minutes": 1}}, "leave out minutes"),
    ],
)
def test_a_mistake_in_a_late_stage_is_refused_before_any_training(tmp_path, capsys, last, cause):
    assert run(tmp_path, "out", [STAGES[0], last]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def other_settings(wanted, origin):
    """But for keys that are newer than the bundle."""
    recorded = current_config(origin["resolved_config"])
    return [key for key in differences(recorded_config(wanted), recorded) if key in flatten(recorded)]


def test_each_shipped_recipe_ends_where_the_bundle_that_it_made_did():
    assert recipes() == ["agile", "climber", "default", "perceptive"]
    for name, made in zip(recipes(), ("agile", "climber", FROM_SCRATCH, "perceptive")):
        origin, last = Bundle.load(made).spec.origin, read_recipe(name).stages[-1]
        preset = "perceptive" if name == "climber" else name  # As it was named in that run.
        assert (origin["config"], origin["iterations"]) == (preset, last.until)


def test_perceptive_is_what_its_recipe_made_from_default_at_a_named_commit():
    recipe, origin = read_recipe("perceptive"), Bundle.load("perceptive").spec.origin
    wanted = new_config("perceptive", recipe.stages[0].changes(), Path(recipe.start))
    for stage in recipe.stages[1:]:
        wanted = wanted.changed(stage.changes())
    assert other_settings(wanted, origin) == ["minutes", "iterations"]
    assert [span["until"] for span in origin["earlier"]] == [stage.until for stage in recipe.stages[:-1]]
    assert origin["fine_tuned_from"]["samples"] == Bundle.load("default").spec.origin["samples"]
    assert re.fullmatch("[0-9a-f]{12}", origin["commit"])


def test_the_defaults_recipe_made_its_bundle_from_nothing_in_four_stages_at_named_commits():
    recipe, origin = read_recipe("default"), Bundle.load(FROM_SCRATCH).spec.origin
    assert recipe.start is None and len(recipe.stages) <= 4
    wanted = new_config("default", recipe.stages[-1].changes(), FROM_SCRATCH)
    assert other_settings(wanted, origin) == ["minutes", "iterations"]
    for stage in reversed(recipe.stages):
        assert (origin["config"], origin["iterations"]) == (stage.config, stage.until)
        assert re.fullmatch("[0-9a-f]{12}", origin["commit"])
        origin = origin.get("fine_tuned_from")
    assert origin is None


def test_the_defaults_recipe_keeps_every_command_and_range_of_the_shipped_policy():
    made, shipped = (Bundle.load(name).spec.commands for name in (FROM_SCRATCH, "default"))
    assert (made.ranges, made.gaits) == (shipped.ranges, shipped.gaits)


def test_a_short_trial_gives_each_stage_an_iteration_so_that_none_of_their_settings_is_lost(tmp_path):
    stages = [STAGES[0], {"until": 3, "settings": {"ppo.gamma": 0.5}}, {"until": 4}]
    assert run(tmp_path, "out", stages, "--share=0.1") == 0
    origin = Bundle.load(tmp_path / "out/run-1/bundle").spec.origin
    assert (origin["iterations"], origin["resolved_config"]["ppo"]["gamma"]) == (3, 0.5)

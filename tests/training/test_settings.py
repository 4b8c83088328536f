"""A setting takes effect or is refused: every key, in a file, on the command line and in a recipe."""

import json
import time
import typing
from functools import lru_cache
from pathlib import Path

import pytest
import yaml

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_policy.plugins import TASKS
from go2_policy.resources import shipped
from go2_policy.schema import Schema
from go2_training.cli.train import config_and_settings, resolve
from go2_training.config import flatten, load_config, merged, nest, presets, read_layers, under
from go2_training.learn.ranks import Ranks
from go2_training.run.recipe import Recipe, stage_configs
from go2_training.run.trainer import Trainer
from go2_training.settings import unused
from go2_training.settings.new_run import new_config
from support.runs import refusal

OF_EACH_TASK = ["quick", "get_up", "tracker", "goal", "push_box", "team"]
FINE_TUNING = ("default", "agile", "perceptive", "climber", "team_go2")
# By the launcher, by the evaluation's process, by the config's own checks, or all at once.
READ_ELSEWHERE = (
    "plugins", "workers", "algorithm_settings", "evaluation", "network.estimated", "network.memory",
    "env.transform.clip_primitives", "env.randomization.dynamics",
    "env.policy",  # The bundle keeps it for the robot.
)  # fmt: skip


def others(value, annotation):
    """Values to try in its place."""
    choices = [x for x in typing.get_args(annotation) if isinstance(x, str) and x != value]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, (int, float)):
        return [value + 1 if isinstance(value, int) else 0.9 * value or 0.125]
    if isinstance(value, tuple) and value and isinstance(value[-1], (int, float)):
        return [[*value[:-1], value[-1] + (2 if isinstance(value[-1], int) else 0.125)]]
    return choices[:1] or [1, "other"]


def keys(section, prefix=""):
    """Every dotted key, headings too, with its value and its type."""
    fields = type(section).model_fields if isinstance(section, Schema) else {}
    for name, value in dict(section).items():
        yield prefix + name, value, fields[name].annotation if fields else None
        if isinstance(value, (Schema, dict)):
            yield from keys(value, f"{prefix}{name}.")
        elif name == "terms":
            yield from keys({term.name: term for term in value}, f"{prefix}terms.")


def outcome(make, *arguments):
    try:
        return make(*arguments).model_dump(mode="json", exclude={"name"})
    except Go2Error as error:
        assert "\n" not in str(error)
        return None


def in_a_recipe(stage):
    return stage_configs(Recipe.parse({"stages": [stage]}, ""))[0]


@pytest.fixture(autouse=True)
def presets_read_once(monkeypatch):
    once, ours = lru_cache(read_yaml), shipped("config", "train")
    monkeypatch.setattr(
        "go2_training.config.read_yaml", lambda path: (once if path.parent == ours else read_yaml)(path)
    )


def check_every_key(preset, folder, skipped=()):
    config, file, taken = load_config(preset), folder / "mine.yaml", set()
    baseline = outcome(lambda: config)
    preset_sets = flatten(config.model_dump(mode="json", exclude_defaults=True))
    for key, present, annotation in keys(config):
        if key in (*skipped, "name", "plugins"):
            continue
        for value in [None, *([] if isinstance(present, (Schema, dict)) else others(present, annotation))]:
            file.write_text(yaml.safe_dump({"extends": preset, **nest(key, value)}))
            typed = outcome(new_config, *config_and_settings([preset, f"{key}={json.dumps(value)}"]), None)
            assert outcome(new_config, str(file), [], None) == typed, (key, value)
            staged = outcome(in_a_recipe, {"config": preset, "until": 1, "settings": {key: value}})
            assert staged == typed or key in ("minutes", "iterations"), (key, value)
            if value is not None or any(under(each, [key]) for each in preset_sets):
                assert typed != baseline, (key, value)
            if typed not in (None, baseline):
                taken.add(key)
    return taken


@pytest.mark.parametrize("preset", OF_EACH_TASK)
def test_each_key_of_each_task_changes_the_config_or_is_refused_however_it_is_given(preset, tmp_path):
    """The keys that tasks share are tried once here, and with every preset in the slow test."""
    assert {load_config(name).task for name in OF_EACH_TASK} == {x for x in TASKS if not TASKS.plugin(x)}
    earlier = OF_EACH_TASK[: OF_EACH_TASK.index(preset)]
    assert (
        len(check_every_key(preset, tmp_path, {x[0] for name in earlier for x in keys(load_config(name))}))
        > 5
    )


@pytest.mark.slow
@pytest.mark.parametrize("preset", presets())
def test_each_key_of_each_preset_does_so(preset, tmp_path):
    assert len(check_every_key(preset, tmp_path)) > 30


@pytest.mark.parametrize("preset", [*OF_EACH_TASK, "perceptive"])
def test_a_run_reads_every_key_that_is_not_refused(preset, tmp_path, monkeypatch):
    small = {"iterations": 2, "env": {"count": 4}, "ppo": {"steps": 6, "minibatches": 2, "epochs": 1}}
    warm = {"imitation": {"warm_start": {"iterations": 1}}}
    own = {
        "quick": warm,
        "perceptive": {**warm, "env": {"terrain": {"levels": 1, "start_levels": [0, 0]}}},
        "tracker": {**warm, "env": {"motions": {"made_up": 1, "clips": ["trot"]}}},
        "get_up": {"env": {"falls": {"drops": 1}}},
    }
    soon = {"episode": {"length_s": 0.1}, "randomization": {"push_interval_s": 0.04}}
    config = load_config(preset, small, own.get(preset, {}), {"env": soon} if preset != "team" else {})
    sections = {"": config, **{f"{key}.": x for key, x, _ in keys(config) if isinstance(x, Schema)}}
    read = set()

    def noting(self, name):
        read.add((id(self), name))
        return object.__getattribute__(self, name)

    monkeypatch.setattr(Schema, "__getattribute__", noting, raising=False)
    monkeypatch.setattr(Trainer, "_save", lambda *_: None)
    Trainer(config, tmp_path, Ranks()).run(time.monotonic(), lambda: False)
    monkeypatch.undo()
    unread = [
        prefix + name
        for prefix, section in sections.items()
        for name in type(section).model_fields
        if (id(section), name) not in read
        and not under(prefix + name, [*unused.unused(config), *READ_ELSEWHERE])
        and name != "format_version"
    ]
    assert unread == [], " ".join(unread)


@pytest.mark.parametrize("preset", presets())
def test_no_preset_sets_what_it_does_not_use(preset):
    *below, own = read_layers(preset).shipped
    unused.resolve(merged(below), [own], [], preset, preset in FINE_TUNING)


def test_each_rule_is_about_a_key_that_exists():
    configs = [load_config(name) for name in presets()]
    every = {key for config in configs for key, *_ in keys(config)}
    assert {key for config in configs for key in unused.unused(config, True)} <= every


def test_null_in_a_file_removes_a_section_and_a_blank_heading_changes_nothing(tmp_path):
    def env(text):
        (tmp_path / "mine.yaml").write_text(f"extends: perceptive\nenv:\n{text}")
        return load_config(tmp_path / "mine.yaml").env

    bare = env("  randomization: null\n  noise: ~\n  map_errors: null\n  commands: {curriculum: {vx: null}}")
    assert (bare.noise, bare.map_errors, bare.commands.curriculum) == ({}, None, {})
    assert (bare.randomization.payload_kg, bare.randomization.push_m_s) == ((0, 0), 0)
    blank = "  randomization:\n  #  push_m_s: 0\n  map_errors:\n  motors:\n"
    blank += "  policy:\n    observation:\n      terms:\n"
    assert env(blank) == load_config("perceptive").env


def test_a_stored_config_keeps_every_value_that_it_holds_used_or_not():
    path = Path(__file__).parents[1] / "formats/v1/run/config.yaml"
    stored, found = (
        flatten(read_yaml(path)),
        flatten(resolve([str(path), "--out=x"])[1].model_dump(mode="json")),
    )
    assert stored["evaluation.every"] is None and stored["ppo.estimator_weight"]
    for key in (
        key
        for key in stored
        if key in found and key not in ("format_version", "env.policy.observation.terms")
    ):
        assert found[key] == stored[key], key


@pytest.mark.parametrize(
    "arguments, needs",
    [
        (["env.terrain.step_m=[0.1,0.2]"], "kind: mesh"),
        (["env.randomization.kick_m_s=[2,4]"], "kick_share"),
        (["env.noise.accel=1"], "the observation term accel"),
        (["env.rewards.power_scale_w=5"], "log_power"),
        (["env.rewards.combine=sum", "env.rewards.sigma=1"], "exponential"),
        (["env.policy.commands.gaits=[trot]"], "gait_shares"),
        (["env.randomization.dynamics.delay_ms=5", "env.randomization.delay_ms=[0,9]"], "leave out delay_ms"),
        (["env.policy.observation.terms.gravity.points=4"], "reads a picture"),
        (["ppo.target_kl=0.001"], "min_kl"),
        (["--evaluation.video=true"], "evaluation.every"),
        (["--from=default", "network.initial_std=0.1"], "without --from"),
        (["get_up", "env.rewards.termination=-5"], "env.terminations"),
        (["goal", "env.commands.default_share=0.5"], "other than a velocity"),
        (["get_up", "env.commands.standing_share=0.5"], "follows commands"),
    ],
)
def test_a_setting_that_the_others_leave_idle_is_refused_with_what_it_needs(
    arguments, needs, tmp_path, capsys
):
    message = refusal(capsys, tmp_path, *arguments)
    assert "would have no effect" in message and needs in message


def test_an_ablation_may_turn_off_what_a_file_set_up(tmp_path):
    (tmp_path / "mine.yaml").write_text("env: {terrain: {kind: mesh, step_m: [0.1, 0.2]}}")
    assert (
        resolve([str(tmp_path / "mine.yaml"), "--out=x", "env.terrain.kind=plane"])[1].env.terrain.kind
        == "plane"
    )

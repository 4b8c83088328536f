"""Refuses a setting that would do nothing, given the others."""

from __future__ import annotations

import contextlib
from typing import Any, Iterable, Iterator, Sequence, Tuple

from go2_policy.errors import Go2Error
from go2_policy.pipeline.sources import map_readers
from go2_policy.pipeline.terms import TERMS
from go2_policy.plugins import ALGORITHMS, TASKS, load_part
from go2_policy.registry import installed_plugins
from go2_training.config import TrainConfig, differences, flatten, merged, under
from go2_training.env.config import EnvConfig
from go2_training.migrations import is_resolved

Rule = Tuple[str, str, Any, str]
"""A section, some of its keys, what must be true for them to count, and that in words."""

_READ_BY = {
    "tracking_sigma": "tracking_lin_vel tracking_ang_vel",
    "force_sigma": "tracking_contacts_shaped_force",
    "foot_speed_sigma": "tracking_contacts_shaped_vel",
    "soft_limit": "dof_pos_limits",
    "max_foot_force_n": "feet_contact_forces",
    "power_scale_w": "log_power",
    "body_height_m": "body_height risen",
}
_SHAPES = {
    "rough_m": "rough",
    "slope": "slope_up slope_down",
    "step_m tread_m tread_spread_m": "stairs_up stairs_down",
    "obstacle_m": "obstacles thresholds",
    "platform_m": "platform",
}
_KICKS = "env.randomization.kick_share and push_m_s above 0"


def _builds_on_ppo(config: TrainConfig) -> bool:
    if config.algorithm_settings is None or not ALGORITHMS.plugin(config.algorithm):
        return True
    from go2_training.learn.ppo import Ppo  # Only for a plugin, as it imports torch.

    return issubclass(load_part(ALGORITHMS[config.algorithm].algorithm), Ppo)


def _learner(config: TrainConfig, fine_tuning: bool) -> Iterator[Rule]:
    network, ppo = config.network, config.ppo
    aged = isinstance(config.env, EnvConfig) and any(slot.age for slot in config.env.policy.slots())
    yield "network", "critic_history", aged, "an observation with a history"
    yield "network", "estimator", network.estimated, "network.estimated"
    yield "network", "initial_std", not fine_tuning, "a run without --from"
    yield "imitation", "warm_start", not fine_tuning, "a run without --from"
    yield (
        "imitation.warm_start",
        "teacher cloning",
        config.imitation.warm_start.iterations,
        "its `iterations`",
    )
    yield "", "ppo", _builds_on_ppo(config), "an algorithm that builds on PPO"
    yield "ppo", "critic_warmup min_start_std", fine_tuning, "--from"
    walks = config.task == "walk" and not config.env.policy.behaviour and config.backend != "isaacgym"
    yield "evaluation", "against_parent", fine_tuning and walks, "--from a walking policy, and MuJoCo"
    yield "ppo", "estimator_rate", network.estimator and network.estimated, "network.estimator"
    probed = network.estimated and not network.estimator
    yield "ppo", "estimator_weight", probed, "network.estimated, with no network.estimator"
    yield "ppo", "target_kl", ppo.target_kl >= ppo.min_kl, "a lower ppo.min_kl"
    yield "ppo", "kl_halved_at", ppo.target_kl > ppo.min_kl, "a lower ppo.min_kl"
    yield "ppo", "min_kl", ppo.kl_halved_at or ppo.min_kl > ppo.target_kl, "ppo.kl_halved_at"
    yield "evaluation", "seconds env video", config.evaluation.every, "evaluation.every"


def _rewards(config: TrainConfig) -> Iterator[Rule]:
    section = "env.rewards"
    rewards, drawn = config.env.rewards, config.env.randomization
    used = {name for name, weight in (*rewards.weights.items(), *rewards.eased.items()) if weight}
    yield section, "sigma", rewards.combine == "exponential", "env.rewards.combine: exponential"
    yield section, "ramped", rewards.ramp_s, "env.rewards.ramp_s above 0"
    yield section, "ramp_s", used & set(rewards.ramped), "a weighted term in env.rewards.ramped"
    yield section, "eased_above_m_s eased_near_steps", rewards.eased, "env.rewards.eased"
    yield (
        section,
        "eased_near_steps",
        config.env.terrain.kind != "plane",
        "an env.terrain.kind other than plane",
    )
    yield section, "eased_for_s", rewards.eased or config.imitation.after_kick, "env.rewards.eased"
    kicked = drawn.kick_share and drawn.push_m_s
    yield section, "eased_for_s", kicked, _KICKS
    somewhere = config.env.terrain.kind != "plane" or rewards.eased_above_m_s
    yield section, "eased", somewhere or kicked, "a terrain, kicks or env.rewards.eased_above_m_s"
    if not config.plugins and not installed_plugins():  # Their terms may read any of these.
        for name in rewards.params:
            yield section, f"params.{name}", name in used, f"a weight for {name}"
        guided = config.imitation.warm_start.iterations and config.task != "track"
        for key, terms in _READ_BY.items():
            read = used & set(terms.split()) or (key == "body_height_m" and guided)
            yield section, key, read, f"a weight for {' or '.join(terms.split())}"


def _randomization(config: TrainConfig) -> Iterator[Rule]:
    section = "env.randomization"
    drawn = config.env.randomization
    yield (
        section,
        "push_interval_s push_ramp_s kick_share",
        drawn.push_m_s,
        "env.randomization.push_m_s above 0",
    )
    rubber = drawn.foot_torsion_m[1] or drawn.foot_rolling_m[1]
    yield section, "point_feet_share", rubber, "env.randomization.foot_torsion_m or foot_rolling_m above 0"
    yield section, "kick_m_s", drawn.kick_share and drawn.push_m_s, _KICKS
    yield (
        section,
        "gravity_interval_s gravity_share",
        any(drawn.gravity_m_s2),
        "env.randomization.gravity_m_s2",
    )
    known = {name for name, value in drawn.dynamics if value is not None and hasattr(drawn, name)}
    known |= {"floor_friction"} if drawn.dynamics.floor_friction else set()
    yield section, "spread", known, "values in env.randomization.dynamics"
    for name in known:
        ranges = "friction ground_friction" if name == "floor_friction" else name
        yield section, ranges, False, f"dynamics that leave out {name}"


def _terrain(config: TrainConfig) -> Iterator[Rule]:
    section = "env.terrain"
    env, terrain = config.env, config.env.terrain
    scans = "height_scan" in env.privileged or map_readers(env.policy.sources) or env.rewards.eased_near_steps
    yield section, "scan_points scan_spacing_m", scans or config.plugins, "height_scan in env.privileged"
    anywhere = "max_speed_m_s max_push_m_s plain_share any_way_share start_within_m"
    yield section, anywhere, terrain.kind != "plane", "an env.terrain.kind other than plane"
    yield section, "any_way_share", terrain.plain_share, "an env.terrain.plain_share"
    of_tiles = set(type(terrain).model_fields) - {"kind", "scan_points", "scan_spacing_m", *anywhere.split()}
    yield section, " ".join(of_tiles), terrain.kind in ("mesh", "heightfield"), "env.terrain.kind: mesh"
    yield section, "promote_above demote_below", terrain.curriculum, "env.terrain.curriculum"
    yield section, "max_push_m_s", env.randomization.push_m_s, "env.randomization.push_m_s above 0"
    for keys, tiles in _SHAPES.items():
        yield (
            section,
            keys,
            any(map(terrain.shares.get, tiles.split())),
            f"a share of {' or '.join(tiles.split())}",
        )


def _commands(config: TrainConfig) -> Iterator[Rule]:
    section = "env.commands"
    commands = config.env.commands
    drawn = set(type(commands).model_fields) - {"interval_s"}
    yield section, " ".join(drawn), config.task not in ("track", "get_up"), "a task that follows commands"
    twist = "zero_below_m_s standing_share zero_axis_share small_share margin"
    yield section, twist, config.task not in ("goal", "push_box"), "a task that draws its velocities"
    yield (
        section,
        "gait_shares",
        commands.gait_mode in ("gaitwise", "balanced"),
        "gait_mode gaitwise or balanced",
    )
    styled = {*config.env.policy.commands.ranges, *commands.curriculum} - {"vx", "vy", "yaw_rate"}
    yield section, "default_share all_default_share", styled, "a range for a command other than a velocity"
    yield section, "gait_mode", commands.gait_mode != "balanced" or commands.curriculum, "a curriculum"
    yield section, "thresholds growth", commands.curriculum, "env.commands.curriculum"
    yield section, "growth", commands.thresholds, "env.commands.thresholds"


def _go2(config: TrainConfig) -> Iterator[Rule]:
    env = config.env
    for rules in (_rewards, _randomization, _terrain, _commands):
        yield from rules(config)
    for name in (name for name in env.noise if name in TERMS):
        observed = any(term.name == name for term in env.policy.observation.terms)
        yield "env.noise", name, observed, f"the observation term {name}"
    yield "env", "apply_trims", env.policy.commands.has_trims, "a trim in env.policy.commands"
    yield "env.policy", "commands.gaits", False, "to be left out: env.commands.gait_shares chooses the gaits"
    yield "env.policy", "observation.future", env.policy.follows_reference, "a term that reads a clip"
    sized = all(TERMS[x.name].parts == "points" for x in env.policy.observation.terms if x.points)
    yield "env.policy", "observation.terms", sized, "`points` only on a term that reads a picture or a source"
    for key, term in (("min_height_m", "low_trunk"), ("max_tilt_rad", "tilt")):
        ends = env.terminations.get(term, config.task not in ("track", "get_up")) is not False
        yield "env.episode", key, ends, f"env.terminations.{term}: true"
    can_fail = config.task != "get_up" or any(x is not False for x in env.terminations.values())
    yield "env.rewards", "termination", can_fail, "a term in env.terminations"
    yield "env.episode", "start_height_m", config.task != "track", "a task that starts on its feet"
    if env.map_errors:
        yield "env.map_errors", "hole_m", env.map_errors.hole_share, "env.map_errors.hole_share above 0"
    if motions := getattr(env, "motions", None):
        yield "env.motions", "reload_every", motions.most_loaded, "env.motions.most_loaded"
        yield "env.motions", "made_up_weight", motions.made_up, "env.motions.made_up above 0"
    if transform := getattr(env, "transform", None):
        mode = transform.mode
        yield "env.transform", "tracker scale clip base", mode != "joints", "a mode other than joints"
        yield "env.transform", "residual", mode in ("residual", "mixed"), "mode residual or mixed"
        yield "env.transform", "teacher_share", mode == "mixed", "mode mixed"


def unused(config: TrainConfig, fine_tuning: bool = False) -> dict[str, str]:
    """The keys and sections that do nothing in this config, each with what it needs."""
    rules = list(_learner(config, fine_tuning))
    if config.task == "team":
        rules.append(("env", "walker fall", config.env.dynamics == "go2", "env.dynamics: go2"))
    elif not TASKS.plugin(config.task):  # Only a plugin knows what its task reads.
        rules += _go2(config)
    return {
        f"{section}.{key}".lstrip("."): needs
        for section, keys, counts, needs in reversed(rules)
        for key in keys.split()
        if not counts
    }


def refuse_unused(keys: Iterable[str], config: TrainConfig, fine_tuning: bool) -> None:
    """A key that was removed, or given its default, asks for nothing."""
    asked, idle = flatten(config.model_dump(mode="json", exclude_defaults=True)), unused(config, fine_tuning)
    for key in (key for key in keys if key in asked):
        for section in (section for section in idle if under(key, [section])):
            raise Go2Error(f"{key} would have no effect: it needs {idle[section]}")


def resolve(
    base: dict[str, Any],
    files: Sequence[dict[str, Any]],
    changes: Sequence[dict[str, Any]],
    source: str,
    fine_tuning: bool = False,
) -> TrainConfig:
    """The user's `files` and then `changes` on top of `base`. A later one may turn off what a file set up."""
    config = TrainConfig.parse(merged([base, *files, *changes]), source)
    for index, file in enumerate(files):
        below, data = merged([base, *files[:index]]), merged([base, *files[: index + 1]])
        keys = [] if is_resolved(file) else differences(below, data)
        with contextlib.suppress(Go2Error):  # It may be whole only with what follows.
            idle = list(unused(TrainConfig.parse(data, source), fine_tuning)) if keys else []
            keys = [key for key in keys if under(key, idle)]
        refuse_unused(keys, config, fine_tuning)
    refuse_unused(differences(merged([base, *files]), merged([base, *files, *changes])), config, fine_tuning)
    return config

"""Training runs side by side: their curves against samples, and where their configs differ."""

from __future__ import annotations

import fnmatch
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from go2_policy.errors import Go2Error, suggest
from go2_policy.files import read_yaml
from go2_training.config import differences, flatten, merge, under
from go2_training.learn.checkpoint import load_checkpoint
from go2_training.migrations import current_config
from go2_training.progress.member import read_member

_TERM = "unweighted/"
_LEARNERS_OWN = ("kl", "rate", "value_loss", "estimator_loss", "samples_per_s", "episodes", "judged_episodes")
_FEW = 6
_MAIN = (
    "reward", "linear_rmse_m_s", "yaw_rmse_rad_s", "falls_per_minute", "success_rate", "standing_share",
    "joint_error_rad", "gait_match", "unweighted/power",
)  # fmt: skip
_EVALUATION = "evaluation/"
_WEIGHING = tuple(
    f"env.rewards.{key}"
    for key in ("weights", "eased", "combine", "sigma", "termination", "ramped", "ramp_s")
)
# What a policy is, and how many copies of it run, do not change the test that it is put to.
_THE_POLICYS = tuple(
    f"env.{key}"
    for key in ("count", "policy", "privileged", "tokens", "transform", "episode.bootstrap_disturbances")
)


class Run(NamedTuple):
    """Each curve is (2, iterations): the samples so far, and the value.

    `tests` has the settings that it was measured under: in training (""), and in evaluation.
    """

    name: str
    folder: Path
    samples: int
    config: dict[str, Any]
    curves: dict[str, np.ndarray]
    tests: dict[str, dict[str, Any]]

    def final(self) -> dict[str, float]:
        """Each curve's mean over the run's last tenth."""
        return {name: float(y[x >= 0.9 * x[-1]].mean()) for name, (x, y) in self.curves.items()}


def _weights(config: dict[str, Any], term: str, iterations: np.ndarray) -> np.ndarray:
    """A term's weight in the middle of each iteration."""
    weight, ramp_s = config[f"env.rewards.weights.{term}"], config["env.rewards.ramp_s"]
    time_s = (iterations - 0.5) * config["ppo.steps"] * config["env.policy.dt"]
    ramped = ramp_s and term in config["env.rewards.ramped"]
    return weight * (np.minimum(0.1 + 0.9 * time_s / ramp_s, 1.0) if ramped else np.ones_like(time_s))


def read_run(folder: Path, name: str) -> Run:
    """As far as its last checkpoint. Nothing that its config names is loaded."""
    for part in ("checkpoint.pt", "config.yaml", "tensorboard"):
        if not (folder / part).exists():
            raise Go2Error(
                f"{folder} holds no {part}: name a folder that `go2 train --out` has saved a run in"
            )
    data = current_config(read_yaml(folder / "config.yaml"))
    earlier, config = data.pop("earlier", []), flatten(data)
    saved = load_checkpoint(folder, torch.device("cpu"))
    samples = saved["history"][:, 0].numpy()
    if parent := saved.get("totals", {}).get("fine_tuned_from"):
        config["--from"] = ", ".join(f"{key} {parent.get(key)}" for key in ("config", "seed", "samples"))
    if (member := read_member(folder)) and member.parent:  # Each seed may have a parent of its own.
        config.update({"--from": member.parent, "imitation.warm_start.teacher": None})
    events = EventAccumulator(str(folder / "tensorboard"), size_guidance={"scalars": 0}).Reload()
    logged: dict[str, dict[int, float]] = {
        tag: {x.step: x.value for x in events.Scalars(tag) if 1 <= x.step <= len(samples)}
        for tag in events.Tags()["scalars"]
    }
    for tag in [tag for tag in logged if tag.startswith("terms/")]:  # Released versions logged only these.
        term, steps = tag[len("terms/") :], np.array(list(logged[tag]))
        if config.get(f"env.rewards.weights.{term}"):
            values = np.array(list(logged[tag].values())) / _weights(config, term, steps)
            logged[_TERM + term] = {**dict(zip(steps.tolist(), values)), **logged.get(_TERM + term, {})}
    curves = {
        tag: np.array([(samples[step - 1], value) for step, value in sorted(points.items())]).T
        for tag, points in logged.items()
        if points and tag not in _LEARNERS_OWN and not tag.startswith("terms/")
    }
    if not curves:
        raise Go2Error(f"{folder} has logged no iteration yet: train it for longer")
    for span in reversed(earlier):
        for key, value in span["settings"].items():
            config[key] = f"{value} until iteration {span['until']}, then {config.get(key)}"
    return Run(name, folder, int(samples[-1]), config, curves, _tests(data))


def _tests(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    training = {key: data.get(key) for key in ("task", "backend", "env")}
    evaluation = data.get("evaluation", {})
    own = {"env": evaluation.get("env", {}), "evaluation": {"seconds": evaluation.get("seconds")}}
    return {"": training, _EVALUATION: merge(training, own)}


def unlike_tests(runs: Sequence[Run], curve: str) -> list[str]:
    """The settings that keep the runs' figures of this curve from being compared."""
    kind = _EVALUATION if curve.startswith(_EVALUATION) else ""
    tests = [run.tests[kind] for run in runs if curve in run.curves]
    harmless = _THE_POLICYS if curve == f"{kind}reward" or "terms/" in curve else (*_THE_POLICYS, *_WEIGHING)
    keys = {key: None for test in tests for key in differences(tests[0], test)}
    return [key for key in keys if not under(key, harmless) or under(key, ["env.policy.commands.ranges"])]


def config_differences(runs: Sequence[Run]) -> dict[str, list[Any]]:
    keys = {key: None for run in runs for key in run.config}
    values = {key: [run.config.get(key) for run in runs] for key in keys}
    return {key: row for key, row in values.items() if any(value != row[0] for value in row)}


def _reweighted(runs: Sequence[Run]) -> set[str]:
    weights = "env.rewards.weights."
    return {key.replace(weights, _TERM) for key in config_differences(runs) if key.startswith(weights)}


def curve_names(runs: Sequence[Run]) -> list[str]:
    """The reward terms whose weights differ, then the task's metrics, then the other terms."""
    changed, names = _reweighted(runs), {name: None for run in runs for name in run.curves}
    return sorted(names, key=lambda name: (name not in changed, name.startswith(_TERM)))


def chosen_curves(runs: Sequence[Run], patterns: Sequence[str]) -> list[str]:
    """Those that match. With no pattern, a few: the terms whose weights differ, and the main metrics."""
    names = curve_names(runs)
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            raise Go2Error(f"no run has a curve {pattern!r}; {suggest(pattern, names)}")
    if not patterns:
        changed = [name for name in names if name in _reweighted(runs)][: _FEW // 2]
        main = [name for name in (*(_EVALUATION + x for x in _MAIN[:3]), *_MAIN) if name in names]
        return list(dict.fromkeys([*changed, *main, *(names if len(main) < 3 else ())]))[:_FEW]
    return list(dict.fromkeys(name for pattern in patterns for name in fnmatch.filter(names, pattern)))

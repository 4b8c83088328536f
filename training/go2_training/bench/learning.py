"""How long our learner takes to follow commands, beside stock rsl_rl PPO on the same environment."""

from __future__ import annotations

import contextlib
import io
import math
import time
from typing import Any, Callable, Tuple

import torch

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.robot.dynamics import Dynamics
from go2_tools.evaluate.common_test import rmse
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import plan
from go2_training.adapters.rsl_rl import RslRlEnv
from go2_training.config import TrainConfig, load_config
from go2_training.env.env import Go2Env
from go2_training.learn.ppo import Ppo
from go2_training.learn.ranks import Ranks
from go2_training.walk.task import WalkTask

TARGET_M_S, MOST_S = 0.15, 240.0
_FIRST_LOOK_S, _GROWTH = 4.0, 1.3

Learner = Tuple[Callable[[], object], Callable[[], Bundle]]
"""One iteration, and the policy so far."""


def _ours(config: TrainConfig, env: Go2Env) -> Learner:
    ppo = Ppo(WalkTask(env, config.network), config, Ranks())
    return lambda: ppo.learn(ppo.collect()), lambda: ppo.export({})


def _rsl_rl(config: TrainConfig, env: Go2Env) -> Learner:
    """Its own defaults, with our nets' sizes and our first noise."""
    from rsl_rl.runners import OnPolicyRunner

    noise = {"class_name": "GaussianDistribution", "init_std": config.network.initial_std}
    settings = {
        "num_steps_per_env": config.ppo.steps,
        "save_interval": math.inf,
        "obs_groups": {"actor": ["policy"], "critic": ["policy", "privileged"]},
        "algorithm": {"class_name": "PPO"},
        "actor": {"class_name": "MLPModel", "hidden_dims": config.network.actor, "distribution_cfg": noise},
        "critic": {"class_name": "MLPModel", "hidden_dims": config.network.critic},
    }
    adapter = RslRlEnv(env)
    runner = OnPolicyRunner(adapter, settings, None, "cpu")
    return lambda: runner.learn(1), lambda: adapter.bundle(runner)


def _error_m_s(bundle: Bundle) -> float:
    """As in `go2 check`, but a robot that is stopped counts as one that stands still."""
    trials = [trial for trial in plan(bundle.spec.commands, Dynamics()) if trial.suite == "track"]
    runs = simulate(bundle, trials, load_limits(), Hardware(), seconds=4.0)
    return rmse(runs, slice(0, 2))


def _race(make: Callable[[TrainConfig, Go2Env], Learner]) -> dict[str, Any]:
    config = load_config("quick")
    torch.manual_seed(0)
    with contextlib.closing(Go2Env(config.env, threads=1)) as env, contextlib.redirect_stdout(io.StringIO()):
        env.reset(stagger=True)
        iterate, export = make(config, env)
        spent_s, samples, error_m_s = 0.0, 0, math.inf
        while spent_s < MOST_S and error_m_s > TARGET_M_S:
            look_s = min(max(_FIRST_LOOK_S, _GROWTH * spent_s), MOST_S)
            while spent_s < look_s:
                began_s = time.process_time()
                iterate()
                spent_s = spent_s + time.process_time() - began_s
                samples = samples + env.count * config.ppo.steps
            error_m_s = _error_m_s(export())
    figures = {"seconds": spent_s, "samples_per_s": samples / spent_s, "error_m_s": error_m_s}
    return {**figures, "reached_target": "yes" if error_m_s <= TARGET_M_S else "no"}


def run() -> dict[str, Any]:
    """On one core. Where a learner does not reach the target, its time is only a lower bound."""
    torch.set_num_threads(1)
    theirs, ours = _race(_rsl_rl), _race(_ours)
    figures = {
        f"{who}_{key}": x for who, race in (("our", ours), ("rsl_rl", theirs)) for key, x in race.items()
    }
    return {
        "target_m_s": TARGET_M_S,
        **figures,
        "rsl_rl_seconds_over_ours": theirs["seconds"] / ours["seconds"],
    }

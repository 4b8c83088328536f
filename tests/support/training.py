"""Small environments, and states made by hand."""

import dataclasses

import torch

from go2_policy import Command
from go2_training.cli.train import resolve
from go2_training.config import load_config
from go2_training.env.env import Go2Env
from go2_training.learn.ppo import Ppo
from go2_training.learn.ranks import Ranks
from go2_training.walk.task import WalkTask

PLAIN = {
    "substeps": 4,
    "noise": None,
    "randomization": None,
    "episode": {"pose_factor": 1, "start_speed": 0, "start_yaw_rad": 0},
}


def env_config(*changes, preset="quick", count=4):
    return load_config(preset, {"env": {"count": count}}, *({"env": change} for change in changes)).env


def make_env(*changes, preset="quick", count=4, seed=0):
    return Go2Env(env_config(*changes, preset=preset, count=count), seed=seed, threads=1)


def make_learner(config):
    torch.manual_seed(0)
    return Ppo(WalkTask(Go2Env(config.env, threads=1), config.network), config, Ranks())


def fine_tuner(parent, *overrides):
    ppo = make_learner(resolve(["--from", str(parent), "--out=x", *overrides])[1])
    ppo.start_from(*ppo.task.parent(parent))
    return ppo


def idle(env):
    return torch.zeros(env.count, 12)


def commanded(env, **command):
    return torch.tensor(env.config.policy.commands.vector(Command(**command))).float().expand(env.count, -1)


def place(env, rows, **values):
    """Start these robots again as they are now, but for `values`."""
    ids = torch.tensor(rows)
    robots = env.backend.read().rows(ids)
    changes = {name: torch.tensor(value).float().expand(len(rows), -1) for name, value in values.items()}
    return env.place(ids, dataclasses.replace(robots, **changes))

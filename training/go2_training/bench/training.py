"""The `quick` preset's environment beside bare mjbatch, and where a training's time goes."""

from __future__ import annotations

import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import mjbatch
import torch

from go2_policy.errors import Go2Error
from go2_training.backends.mujoco_cpu import MujocoBackend
from go2_training.config import load_config
from go2_training.env.env import Go2Env
from go2_training.learn.ppo import Ppo
from go2_training.learn.ranks import Ranks
from go2_training.walk.task import WalkTask

_SETTLING_STEPS, _STEPS = 15, 24


def _on_one_core(factor: int) -> dict[str, float]:
    """Microseconds for each sample. Bare mjbatch repeats each step from the environment's own states."""
    torch.set_num_threads(1)
    config = load_config("quick")
    config = load_config("quick", {"env": {"count": factor * config.env.count}})
    before_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    env = Go2Env(config.env, threads=1)
    env.reset(stagger=True)
    backend = env.backend
    assert isinstance(backend, MujocoBackend)
    bare = mjbatch.Batch(backend.model, env.count, 1)
    bare_s = env_s = 0.0
    for step in range(_SETTLING_STEPS + _STEPS):
        action = config.network.initial_std * torch.randn(env.count, 12, generator=env.random.generator)
        bare.bind("state")[:] = backend.batch.bind("state")
        began_s = time.process_time()
        bare.step(nstep=config.env.substeps)
        between_s = time.process_time()
        env.step(action)
        if step >= _SETTLING_STEPS:
            bare_s, env_s = bare_s + between_s - began_s, env_s + time.process_time() - between_s
    ppo = Ppo(WalkTask(env, config.network), config, Ranks())
    ppo.iteration = ppo.guided_until
    batch = ppo.collect()
    began_s = time.process_time()
    for observation in batch.observation.split(env.count):
        with torch.no_grad():
            ppo.model.actor(observation)
    between_s = time.process_time()
    ppo.learn(batch)
    return {
        "robots": env.count,
        "physics": 1e6 * bare_s / _STEPS / env.count,
        "env": 1e6 * env_s / _STEPS / env.count,
        "acting": 1e6 * (between_s - began_s) / len(batch.value),
        "learning": 1e6 * (time.process_time() - between_s) / len(batch.value),
        "memory_mb": (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before_kb) / 1024,
    }


def _samples_per_s() -> tuple[float, int]:
    """Of `go2 train` itself, on every core."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "go2_policy.cli.main", "train", "--iterations=15", "--json"]
        result = subprocess.run([*command, "--out", folder], capture_output=True, text=True)
    if result.returncode:
        raise Go2Error(f"go2 train failed: {result.stderr.strip()[-300:]}")
    summary = json.loads(result.stdout)
    return summary["samples"] / summary["training_s"], summary["workers"]


def run() -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for factor in (1, 10):
        # A fresh process, so that its peak memory is this size's alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            us = pool.submit(_on_one_core, factor).result()
        rows = {
            "robots": us["robots"],
            "bare_mjbatch_steps_per_s": 1e6 / us["physics"],
            "env_steps_per_s": 1e6 / us["env"],
            "env_over_bare": us["physics"] / us["env"],
            "sample_physics_us": us["physics"],
            "sample_rest_of_env_us": us["env"] - us["physics"],
            "sample_acting_us": us["acting"],
            "sample_learning_us": us["learning"],
            "added_memory_mb": us["memory_mb"],
        }
        figures.update({f"{factor}x_{name}": value for name, value in rows.items()})
    figures["samples_per_s_with_learning"], figures["workers"] = _samples_per_s()
    return figures

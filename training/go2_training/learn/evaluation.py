"""Evaluation environments, in a process of their own: Isaac Gym allows one simulation in each."""

from __future__ import annotations

import io
import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from go2_policy.bundle.bundle import Bundle
from go2_policy.files import write_atomic
from go2_policy.plugins import load_part
from go2_training.backends import load_backend
from go2_training.config import TrainConfig
from go2_training.tasks import find_task

if TYPE_CHECKING:
    from go2_training.learn.walk import WalkTask

_FRAME_STEPS = 2


def evaluate(task: WalkTask, bundle: Bundle, seconds: float, video: Path | None = None) -> dict[str, float]:
    """The task's figures under a bundle's policy."""
    import torch

    env = task.evaluation_env()
    network, frames = bundle.network(env.count), []
    for step in range(env.config.steps(seconds)):
        action = network(env.observation.policy.cpu().numpy())
        result = env.step(torch.from_numpy(action).to(env.device))
        network.reset((result.terminated | result.truncated).cpu().numpy())
        if video and step % _FRAME_STEPS == 0:
            frames.append(env.backend.render(0))
    if video:
        from PIL import Image

        first, *others = map(Image.fromarray, frames)
        file, frame_ms = io.BytesIO(), 1000 * _FRAME_STEPS * bundle.spec.dt
        first.save(file, "GIF", save_all=True, append_images=others, duration=frame_ms, loop=0)
        write_atomic(video, file.getvalue())
    return task.figures(lambda sums: sums)


def follow_parent() -> None:
    """In a child process: leave Ctrl-C to the parent, and do not outlive it."""

    def wait() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _evaluate_in_child(
    config: TrainConfig, device: str, parts: tuple, video: Path | None
) -> dict[str, float]:
    load_backend(config.backend)
    import torch

    torch.set_num_threads(1)
    config = config.model_copy(update={"env": config.evaluation_env()})
    task = load_part(find_task(config.task).task).create(config, config.seed, device, 1, video is not None)
    return evaluate(task, Bundle(*parts), config.evaluation.seconds, video)


def start_evaluation(config: TrainConfig, device: str, bundle: Bundle, video: Path | None) -> Future:
    """Evaluate beside the training, from the same seed each time."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=follow_parent)
    result = pool.submit(
        _evaluate_in_child, config, device, (bundle.spec, bundle.model, bundle.vectors), video
    )
    threading.Thread(target=pool.shutdown).start()
    return result

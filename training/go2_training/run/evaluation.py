"""Evaluation environments, in a process of their own: Isaac Gym allows one simulation in each."""

from __future__ import annotations

import io
import json
import pickle
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, TYPE_CHECKING

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_policy.helper import start_helper
from go2_policy.plugins import load_part
from go2_policy.registry import describe
from go2_training.backends import load_backend
from go2_training.config import TrainConfig
from go2_training.tasks import find_task

if TYPE_CHECKING:
    from go2_training.walk.task import WalkTask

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


def _evaluate_in_helper(inbox: IO[bytes], outbox: IO[bytes]) -> None:
    try:
        data, device, parts, video = pickle.load(inbox)  # From the run that started this process.
        config = TrainConfig.parse(data, "config")
        load_backend(config.backend)
        import torch

        torch.set_num_threads(1)
        config = config.model_copy(update={"env": config.evaluation_env()})
        task = load_part(find_task(config.task).task).create(
            config, config.seed, device, 1, video is not None
        )
        result: object = evaluate(task, Bundle(*parts), config.evaluation.seconds, video)
    except Exception as error:
        result = str(error) if isinstance(error, Go2Error) else describe(error)
    outbox.write(json.dumps(result).encode())


def start_evaluation(config: TrainConfig, device: str, bundle: Bundle, video: Path | None) -> Future:
    """Evaluate beside the training, from the same seed each time."""
    order = (config.model_dump(mode="json"), device, (bundle.spec, bundle.model, bundle.vectors), video)
    helper = start_helper(f"{__name__}:_evaluate_in_helper")

    def wait() -> dict[str, float]:
        result = json.loads(helper.communicate(pickle.dumps(order))[0] or '"its process died"')
        if isinstance(result, str):
            raise Go2Error(result)
        return result

    pool = ThreadPoolExecutor(1)
    future = pool.submit(wait)
    pool.shutdown(wait=False)
    return future

"""Starts a run's processes, guards its folder, and turns Ctrl-C into a last checkpoint."""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import socket
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_training.backends import load_backend
from go2_training.config import TrainConfig
from go2_training.migrations import is_resolved
from go2_training.run import workers

_MAX_DEFAULT_WORKERS = 16  # Beyond this, more cores step each worker's robots instead.
_RUN_FILES = ("checkpoint.pt", "bundle", "config.yaml", "curves.png", "videos")


def _is_a_runs_config(folder: Path) -> bool:
    """A run that was killed before its first checkpoint leaves only this and its logs: nothing to lose."""
    with contextlib.suppress(Go2Error):
        resolved = is_resolved(read_yaml(folder / "config.yaml"))
        return resolved and any((folder / "tensorboard").glob("events.out.tfevents.*"))
    return False


@contextlib.contextmanager
def _claim(folder: Path, resume: bool) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise Go2Error(f"cannot use {folder} for the run: {error.strerror}") from None
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Go2Error(
                f"another run is writing to {folder}: wait for it, or choose another --out"
            ) from None
        taken = [name for name in _RUN_FILES if (folder / name).exists()]
        if taken and not resume and not (taken == ["config.yaml"] and _is_a_runs_config(folder)):
            go_on = "go on with --resume, or " if taken[0] == "checkpoint.pt" else ""
            raise Go2Error(f"{folder} already holds {taken[0]}: {go_on}choose another --out")
        yield
    finally:
        os.close(handle)


@contextlib.contextmanager
def stop_request() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM sets the event, and a second Ctrl-C acts as it usually does."""
    requested = threading.Event()

    def request(number: int, frame: Any) -> None:
        requested.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    usual = {number: signal.signal(number, request) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def keep_threads_from_spinning() -> None:
    """Before torch is imported. Its threads would spin as they wait, ten times slower on a busy machine."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def _worker_count(config: TrainConfig) -> int:
    import torch

    if not config.uses_gpu:
        return config.workers or min(len(os.sched_getaffinity(0)), _MAX_DEFAULT_WORKERS)
    gpus = 1 if ":" in config.device else torch.cuda.device_count()
    if 0 < gpus < config.workers:
        raise Go2Error(f"each worker needs a GPU of its own, and this run has {gpus}: use --workers {gpus}")
    return config.workers or 1


def _rival(folder: Path, parent: Path | None) -> Bundle:
    """The run keeps a copy of its parent, to be compared with after a resume too."""
    if parent:
        Bundle.load(parent).save(folder / "parent_bundle")
    return Bundle.load(folder / "parent_bundle")


def train(
    config: TrainConfig,
    folder: Path,
    resume: bool = False,
    parent: Path | None = None,
    spent_s: float = 0.0,
    wandb: str | None = None,
) -> dict[str, Any]:
    """Run `config` in `folder`, starting from the bundle `parent` if given. Only rank 0 returns a summary.

    `spent_s` counts against the config's minutes. `wandb` is a project of Weights & Biases to log to.
    """
    started_s = time.monotonic() - spent_s
    keep_threads_from_spinning()
    load_backend(config.backend)
    from go2_training.learn.ranks import Ranks
    from go2_training.run.trainer import Trainer

    by_torchrun = Ranks.from_torchrun()
    size = by_torchrun.size if by_torchrun else _worker_count(config)
    ranks = by_torchrun or Ranks(0, size, 0, size)
    config = config.model_copy(update={"workers": size})
    with contextlib.ExitStack() as stack:
        if ranks.rank == 0:
            stack.enter_context(_claim(folder, resume))
        place, others = "env://", []
        if size > 1 and not by_torchrun:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # Loopback.
            place = f"file://{stack.enter_context(tempfile.TemporaryDirectory())}/meeting"
            others = stack.enter_context(workers.running(config, folder, resume, parent, place))
        trainer = Trainer(config, folder, ranks, resume, parent)
        stack.callback(trainer.env.close)
        rival = _rival(folder, parent) if config.evaluation.against_parent and ranks.rank == 0 else None
        workers.wait_until_ready(others)
        ranks.connect(trainer.device, place)
        stack.callback(ranks.close)
        summary = trainer.run(started_s, stack.enter_context(stop_request()).is_set, wandb)
        if rival:
            from go2_training.run.against_parent import keep_the_better

            summary["against_parent"] = keep_the_better(folder, rival)
    return summary if ranks.rank == 0 else {}

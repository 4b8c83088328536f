"""Starts a run's processes, guards its folder, and turns Ctrl-C into a last checkpoint."""

from __future__ import annotations

import contextlib
import fcntl
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Iterator

from go2_policy.errors import Go2Error
from go2_training.backends import load_backend
from go2_training.config import TrainConfig
from go2_training.learn.evaluation import follow_parent

_MAX_DEFAULT_WORKERS = 16  # Beyond this, more cores step each worker's robots instead.
_RUN_FILES = ("checkpoint.pt", "bundle")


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
        # A run that was killed before its first checkpoint holds nothing to lose.
        names = _RUN_FILES if (folder / "tensorboard").is_dir() else (*_RUN_FILES, "config.yaml")
        taken = [name for name in names if (folder / name).exists()]
        if taken and not resume:
            raise Go2Error(f"{folder} already holds {taken[0]}: go on with --resume, or choose another --out")
        yield
    finally:
        os.close(handle)


@contextlib.contextmanager
def _stop_request() -> Iterator[threading.Event]:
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


def _work(
    config: TrainConfig, folder: Path, resume: bool, parent: Path | None, rank: int, place: str
) -> None:
    """A rank other than 0. It leaves ending the run, and saying why, to rank 0."""
    follow_parent()
    load_backend(config.backend)
    from go2_training.learn.ranks import Ranks
    from go2_training.learn.trainer import Trainer

    ranks = Ranks(rank, config.workers, rank, config.workers)
    try:
        trainer = Trainer(config, folder, ranks, resume, parent)
        ranks.connect(trainer.device, place)
        trainer.run(time.monotonic(), lambda: False)
        ranks.close()
    except Go2Error:
        sys.exit(2)


def train(
    config: TrainConfig, folder: Path, resume: bool = False, parent: Path | None = None
) -> dict[str, Any]:
    """Run `config` in `folder`, starting from the bundle `parent` if given. Only rank 0 returns a summary."""
    started_s = time.monotonic()
    # torch's threads would spin while they wait, which on a busy machine is ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    load_backend(config.backend)
    from go2_training.learn.ranks import Ranks
    from go2_training.learn.trainer import Trainer

    ranks, own_workers = Ranks.from_torchrun(), 0
    if ranks is None:
        cores = min(len(os.sched_getaffinity(0)), _MAX_DEFAULT_WORKERS)
        size = config.workers or (cores if config.backend == "mujoco" else 1)
        ranks, own_workers = Ranks(0, size, 0, size), size - 1
    config = config.model_copy(update={"workers": ranks.size})
    with contextlib.ExitStack() as stack:
        if ranks.rank == 0:
            stack.enter_context(_claim(folder, resume))
        place = "env://"
        if own_workers:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # Loopback.
            place = f"file://{stack.enter_context(tempfile.TemporaryDirectory())}/meeting"
        for rank in range(1, 1 + own_workers):
            arguments = (config, folder, resume, parent, rank, place)
            worker = multiprocessing.get_context("spawn").Process(target=_work, args=arguments)
            worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
        trainer = Trainer(config, folder, ranks, resume, parent)
        stack.callback(trainer.env.close)
        ranks.connect(trainer.device, place)
        stack.callback(ranks.close)
        summary = trainer.run(started_s, stack.enter_context(_stop_request()).is_set)
    return summary if ranks.rank == 0 else {}

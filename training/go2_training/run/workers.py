"""The ranks after the first, each in a process of its own. Imports no torch."""

from __future__ import annotations

import contextlib
import json
import subprocess
import time
from pathlib import Path
from typing import IO, Iterator, Sequence

from go2_policy.errors import Go2Error
from go2_policy.helper import start_helper
from go2_policy.registry import describe
from go2_training.backends import load_backend
from go2_training.config import TrainConfig

_READY = b"ready\n"


def _work(inbox: IO[bytes], outbox: IO[bytes]) -> int:
    """It leaves ending the run, and saying why, to rank 0."""
    try:
        data, folder, resume, parent, rank, place = json.loads(inbox.read())
        config = TrainConfig.parse(data, "config")
        load_backend(config.backend)
        from go2_training.learn.ranks import Ranks
        from go2_training.run.trainer import Trainer

        ranks = Ranks(rank, config.workers, rank, config.workers)
        trainer = Trainer(config, Path(folder), ranks, resume, parent and Path(parent))
        outbox.write(_READY)
        outbox.flush()
        ranks.connect(trainer.device, place)
        trainer.run(time.monotonic(), lambda: False)
        ranks.close()
    except Exception as error:
        outbox.write(f"{error if isinstance(error, Go2Error) else describe(error)}\n".encode())
        outbox.flush()
        return 2
    return 0


def _cause(worker: subprocess.Popen[bytes], line: bytes) -> str:
    if line:
        return line.decode().strip()
    status = worker.wait()
    return f"exit status {status}" if status >= 0 else f"signal {-status}, perhaps for lack of memory"


def wait_until_ready(workers: Sequence[subprocess.Popen[bytes]]) -> None:
    """Meeting a rank that has gone would take for ever, so each says that it is there first."""
    for rank, worker in enumerate(workers, 1):
        assert worker.stdout
        if (line := worker.stdout.readline()) != _READY:
            raise Go2Error(f"worker {rank} did not start ({_cause(worker, line)}): try fewer --workers")


@contextlib.contextmanager
def running(
    config: TrainConfig, folder: Path, resume: bool, parent: Path | None, place: str
) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Ranks 1 and up, which meet at `place`. If one fails, the run's error gives its reason."""
    from go2_training.learn.ranks import RankLostError

    workers: list[subprocess.Popen[bytes]] = []
    order = [config.model_dump(mode="json"), str(folder), resume, parent and str(parent)]
    try:
        workers.extend(start_helper(f"{__name__}:_work") for _ in range(1, config.workers))
        for rank, worker in enumerate(workers, 1):
            assert worker.stdin
            with contextlib.suppress(BrokenPipeError), worker.stdin:
                worker.stdin.write(json.dumps([*order, rank, place]).encode())
        yield workers
    except RankLostError:
        for worker in workers:
            worker.kill()
        said = [
            worker.stdout.read().replace(_READY, b"").decode().strip() for worker in workers if worker.stdout
        ]
        if any(said):
            raise Go2Error(f"a worker failed: {next(filter(None, said))}") from None
        raise
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
            assert worker.stdout
            worker.stdout.close()

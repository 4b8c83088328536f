"""Shows a run as it goes: a progress bar or plain lines on stderr, and TensorBoard."""

from __future__ import annotations

from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from torch.utils.tensorboard import SummaryWriter

_LINE_EVERY = 25


class Monitor:
    def __init__(self, folder: Path, first_iteration: int) -> None:
        # A resumed run replaces whatever was logged after its checkpoint.
        self._board = SummaryWriter(str(folder / "tensorboard"), purge_step=first_iteration + 1)
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        columns = BarColumn(12), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, console=self._console, auto_refresh=False)
        self._task = self._bar.add_task("starting", total=1.0)
        if self._console.is_terminal:
            self._bar.start()

    def log(self, iteration: int, figures: dict[str, float], prefix: str = "") -> None:
        for name, value in figures.items():
            self._board.add_scalar(prefix + name, value, iteration)

    def show(self, iteration: int, done: float, line: str) -> None:
        if self._console.is_terminal:
            self._bar.update(self._task, completed=done, description=line, refresh=True)
        elif iteration % _LINE_EVERY == 1 or done >= 1:
            self.say(f"{min(done, 1):4.0%} iteration {iteration}: {line}")

    def say(self, text: str) -> None:
        self._console.print(text)

    def flush(self) -> None:
        self._board.flush()

    def close(self) -> None:
        if self._console.is_terminal:
            self._bar.stop()
        self._board.close()

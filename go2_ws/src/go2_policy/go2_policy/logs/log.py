"""Opens any kind of log, and finds its flaws."""

from __future__ import annotations

import itertools
import os
from pathlib import Path
from typing import Iterator

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_policy.logs.bags import assemble
from go2_policy.logs.blocks import Block, Samples
from go2_policy.logs.containers import MCAP_MAGIC, SQLITE_MAGIC, read_mcap, read_sqlite
from go2_policy.logs.tables import COLUMNS, read_csv

GAP_PERIODS = 3.5
"""States further apart than this many of their usual periods have a gap between them."""


def _bag_files(folder: Path) -> list[Path]:
    """Files are one log only if a bag's metadata.yaml lists them together."""
    if (folder / "metadata.yaml").is_file():
        bag = read_yaml(folder / "metadata.yaml").get("rosbag2_bagfile_information")
        names = bag.get("relative_file_paths") if isinstance(bag, dict) else None
        if names and isinstance(names, list):
            return [folder / Path(str(name)).name for name in names]  # Early bags put their folder first.
    files = [file for file in folder.iterdir() if file.suffix.lower() in (".mcap", ".db3", ".zstd")]
    if not files:
        raise Go2Error(f"{folder} holds no .mcap or .db3 file: name a log, or a ros2 bag's folder")
    if len(files) > 1:
        raise Go2Error(
            f"{folder} holds several logs: name one, such as {max(files)} "
            "(if they are one bag, `ros2 bag reindex` writes the metadata.yaml that says so)"
        )
    return files


def _magic(path: Path) -> bytes:
    if path.suffix.lower() == ".zstd":
        raise Go2Error(f"{path} is compressed: unpack it elsewhere with `zstd -d`")
    if path.exists() and not path.is_file():
        raise Go2Error(f"{path} is not a file: save the log first")
    with open(path, "rb") as file:
        return file.read(len(SQLITE_MAGIC))


def read_log(path: str | Path, partial: bool = False) -> Iterator[Block]:
    """A recording, a ros2 bag (its folder or one file), or CSV. There is at least one block.

    A `partial` CSV needs only times, angles and targets.
    """
    path = Path(os.path.expanduser(path))
    notes: list[str] = []
    about: dict[str, str] = {}
    try:
        files = _bag_files(path) if path.is_dir() else [path]
        magic = _magic(files[0])
        if magic.startswith((MCAP_MAGIC, SQLITE_MAGIC)):
            parts = (read_sqlite(x) if magic == SQLITE_MAGIC else read_mcap(x, notes, about) for x in files)
            yield from assemble(path, itertools.chain.from_iterable(parts), notes, about)
        else:
            yield from read_csv(files[0], partial)
    except OSError as error:
        raise Go2Error(f"cannot read {error.filename or path!s:.200}: {error.strerror}") from None


class Flaws:
    """Gaps and NaN in the samples that it is shown, in order."""

    def __init__(self) -> None:
        self.gaps = self.bad_rows = 0
        self.longest_gap_s = self._gap_at_s = self._last_s = self._period_s = 0.0
        self._first_bad = ""

    def see(self, samples: Samples) -> None:
        periods_s = np.diff(samples.time_s, prepend=self._last_s)
        self._period_s = self._period_s or float(np.quantile(periods_s, 0.7))
        self._last_s = samples.time_s[-1]
        self.gaps += int((periods_s > GAP_PERIODS * self._period_s).sum())
        if periods_s.max() > self.longest_gap_s:
            self.longest_gap_s = float(periods_s.max())
            self._gap_at_s = samples.time_s[periods_s.argmax()] - self.longest_gap_s
        bad = np.flatnonzero(~samples.finite())
        if len(bad) and not self.bad_rows:
            row = samples[bad[0]]
            cells = (x for key, names in COLUMNS.items() for x in zip(names, np.ravel(getattr(row, key))))
            name, value = next(cell for cell in cells if not np.isfinite(cell[1]))
            self._first_bad = (
                f"{name} is {'NaN or empty' if np.isnan(value) else 'infinite'} at {row.time_s:.3f} s"
            )
        self.bad_rows += len(bad)

    def describe(self) -> list[str]:
        gap = f"a gap of {self.longest_gap_s:.3f} s after {self._gap_at_s:.3f} s"
        gap += f", the longest of {self.gaps}" * (self.gaps > 1)
        bad = self._first_bad + f", the first of {self.bad_rows} such rows" * (self.bad_rows > 1)
        return [bad] * bool(self.bad_rows) + [gap] * bool(self.gaps)

"""Trains the task `goal` in three modes with three seeds, and draws the curves.

python scripts/compare_latent_modes.py FOLDER. A run that FOLDER already holds is not made again.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

MODES = {"residual": "#0072b2", "direct": "#d55e00", "joints": "#555555"}
SEEDS = (1, 2, 3)
PANELS = {
    "success_rate": "Episodes that succeed",
    "final_distance_m": "Distance at the end, m",
    "final_heading_rad": "Heading error at the end, rad",
}
POOLED = 6  # Iterations in a point.


def trained(folder: Path, mode: str, seed: int) -> dict:
    run = folder / f"{mode}-{seed}"
    summary = run / "summary.json"
    if not summary.exists():
        command = [sys.executable, "-m", "go2_policy.cli.main", "train", "goal", "--workers=1", "--json"]
        command += [f"--out={run}", f"--seed={seed}", f"env.transform.mode={mode}"]
        summary.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return json.loads(summary.read_text())


def curves(run: Path) -> np.ndarray:
    """A row for each of `PANELS`: means over the episodes that ended in `POOLED` iterations."""
    log = EventAccumulator(str(run / "tensorboard")).Reload()
    rows = np.array([[event.value for event in log.Scalars(name)] for name in ("judged_episodes", *PANELS)])
    episodes, *rest = rows[:, : rows.shape[1] // POOLED * POOLED].reshape(len(rows), -1, POOLED)
    counts = episodes.sum(1)
    return (np.array(rest) * episodes).sum(2) / np.where(counts, counts, np.nan)


def main(folder: Path) -> None:
    summaries = {(mode, seed): trained(folder, mode, seed) for seed in SEEDS for mode in MODES}
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(PANELS))
    for (mode, seed), summary in summaries.items():
        for axes, title, curve in zip(panels, PANELS.values(), curves(folder / f"{mode}-{seed}")):
            millions = (
                np.arange(1, len(curve) + 1) * POOLED * summary["samples"] / summary["iterations"] / 1e6
            )
            axes.plot(
                millions, curve, color=MODES[mode], linewidth=1.2, label=mode if seed == SEEDS[0] else None
            )
            axes.set(title=title, xlabel="million samples")
            axes.grid(True, alpha=0.3)
    panels[-1].legend()
    figure.savefig(folder / "latent-modes.png", dpi=90)
    print("Without exploration, seed by seed:")
    for mode in MODES:
        for name in (*PANELS, "falls_per_minute"):
            values = "  ".join(f"{summaries[mode, seed]['evaluation'][name]:.3f}" for seed in SEEDS)
            print(f"{mode:10}{name:20}{values}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

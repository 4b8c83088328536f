"""What a run leaves on disk: config.yaml, checkpoint.pt, bundle/, curves.png and tensorboard/."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import torch

from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_training.migrations import current_checkpoint

CHECKPOINT_VERSION = 1


def save_checkpoint(folder: Path, contents: dict[str, Any]) -> None:
    file = io.BytesIO()
    torch.save({"format_version": CHECKPOINT_VERSION, **contents}, file)
    write_atomic(folder / "checkpoint.pt", file.getvalue())


def load_checkpoint(folder: Path, device: torch.device) -> dict[str, Any]:
    """Reads tensors and plain values only, so it runs no code."""
    path = folder / "checkpoint.pt"
    try:
        contents = torch.load(path, map_location=device, weights_only=True)
        version = int(contents["format_version"])
    except Exception as error:  # torch.load passes on zipfile's, pickle's and its own.
        reason = getattr(error, "strerror", None) or "it is damaged"
        raise Go2Error(
            f"cannot resume from {path}: {reason}; start a new run, --from a bundle if any"
        ) from None
    if version > CHECKPOINT_VERSION:
        raise Go2Error(f"{path} has format version {version}, newer than this go2-stack reads: upgrade it")
    try:
        return current_checkpoint(contents, folder)
    except (LookupError, TypeError):
        raise Go2Error(f"cannot resume from {path}: it is damaged; start a new run") from None


def plot_curves(folder: Path, names: tuple[str, ...], history: Any) -> None:
    """`history` has a row for each iteration: the samples so far, then each of `names`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 6))
    figure.subplots_adjust(left=0.05, right=0.98, top=0.94, hspace=0.4)
    for column, (axes, name) in enumerate(zip(figure.subplots(2, 3).flat, names), 1):
        axes.plot(history[:, 0] / 1e6, history[:, column], linewidth=1)
        axes.set(title=name, xlabel="million samples")
        axes.grid(alpha=0.3)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    write_atomic(folder / "curves.png", file.getvalue())

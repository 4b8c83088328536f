"""A run's checkpoint.pt."""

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

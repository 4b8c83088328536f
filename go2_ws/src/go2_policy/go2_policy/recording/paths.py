"""Where logs go. The launch plan imports this, so it needs only the standard library."""

from __future__ import annotations

import os
import time
from pathlib import Path

from go2_policy.errors import Go2Error


def stops_folder() -> Path:
    return Path(
        os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "go2-stack", "stops"
    )


def new_log_path(wanted: str | Path) -> Path:
    """The file to record to. In a folder it is named by the time. No recording replaces a file."""
    path = Path(os.path.expanduser(wanted))
    if os.path.isdir(path) or str(wanted).endswith("/"):
        path /= time.strftime("go2-%Y%m%d-%H%M%S.mcap")
    if os.path.exists(path) and not path.is_char_device():
        raise Go2Error(f"cannot record to {path}: it exists; choose another name, or name a folder")
    return path

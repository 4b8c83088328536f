"""Where logs go. The launch plan imports this, so it needs only the standard library."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path

from go2_policy.errors import Go2Error


def _state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "go2-stack")


def stops_folder(simulated: bool) -> Path:
    """A folder for each kind, so that no simulation pushes out what led to a real robot's stop."""
    return _state_folder() / "stops" / ("simulated" if simulated else "")


def policies_folder() -> Path:
    """Holds a copy of each bundle that a log made here names, under its hash."""
    return _state_folder() / "policies"


def timed_name(prefix: str) -> str:
    return f"{prefix}-{datetime.now():%Y%m%d-%H%M%S-%f}.mcap"


def new_log_path(wanted: str | Path) -> Path:
    """The file to record to. In a folder it is named by the time. No recording replaces a file."""
    path = Path(os.path.expanduser(wanted))
    if os.path.isdir(path) or str(wanted).endswith("/"):
        path /= timed_name("go2")
    if os.path.lexists(path) and not path.is_char_device():
        raise Go2Error(f"cannot record to {path}: it exists; choose another name, or name a folder")
    return path

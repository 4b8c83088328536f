"""Finds the shipped `config/`, `launch/` and `models/`, however the package was installed."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from go2_policy.errors import Go2Error

_FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s'"(\[=])(~[\w-]*|\.\.?)?/([^\s/]+/)+""")


def shipped(*parts: str) -> Path:
    """A path under the shipped folders, as in `shipped("models", "default")`. It need not exist."""
    package = Path(__file__).resolve().parent
    roots = [package / "share"]  # A wheel.
    for parent in package.parents:
        roots += [parent / "share" / "go2_policy"]  # A colcon install.
        roots += [parent] if (parent / "go2_ws").is_dir() else []  # A checkout.
    for root in roots:
        if (root / "config").is_dir():
            return root.joinpath(*parts)
    raise Go2Error(f"go2-stack's config folder is not installed near {package}: reinstall the package")


def find_bundle(name: str | Path) -> Path:
    """A bundle's folder, from a path, or from a shipped one's name (`default`, `models/default`)."""
    path = Path(os.path.expanduser(name))
    if not os.path.exists(path) and path.parent in (Path(), Path("models")):
        candidate = shipped("models", path.name)
        if os.path.isdir(candidate):
            return candidate
    return path


def without_paths(value: Any) -> Any:
    """Plain data with each path cut to its last name, for a file that people pass on."""
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_paths(item) for item in value]
    if not isinstance(value, str) or "/" not in value:
        return value
    if value.startswith(("/", "~", "./", "../")) or os.path.exists(value):
        return Path(value).name
    return _FOLDERS_IN_TEXT.sub("", value)

"""Finds the shipped `config/`, `launch/` and `models/`, however the package was installed."""

from __future__ import annotations

from pathlib import Path

from go2_policy.errors import Go2Error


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
    path = Path(name).expanduser()
    if not path.exists() and path.parent in (Path(), Path("models")):
        candidate = shipped("models", path.name)
        if candidate.is_dir():
            return candidate
    return path

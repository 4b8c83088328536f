"""What it takes, beside its config, to repeat a run: the code, the plugins and every package's version."""

from __future__ import annotations

import hashlib
import platform
import subprocess
import sys
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

from go2_policy.files import write_atomic, write_yaml
from go2_policy.registry import loaded_plugins
from go2_training.networks.bundles import source_commit

_SOURCE = (":/training", ":/tools", ":/go2_ws/src", ":/config")


def _git(folder: Path, *words: str) -> bytes:
    return subprocess.run(["git", "--no-optional-locks", "-C", folder, *words], capture_output=True).stdout


def uncommitted(checkout: Path) -> bytes:
    """A patch for `git apply`, with the new source files that git has not been told of."""
    diff = ("diff", "--binary", "--no-color", "--no-ext-diff", "--src-prefix=a/", "--dst-prefix=b/")
    new = _git(checkout, "ls-files", "-z", "--others", "--exclude-standard", "--", *_SOURCE).split(b"\0")[:-1]
    added = (_git(checkout, *diff, "--no-index", "--", "/dev/null", name.decode()) for name in new)
    return _git(checkout, *diff, "HEAD") + b"".join(added)


@lru_cache(maxsize=1)
def _installation() -> tuple[dict[str, Any], bytes]:
    commit = source_commit()
    versions = {x.metadata["Name"]: x.version for x in reversed(list(metadata.distributions()))}
    about = {
        "commit": commit,
        "python": platform.python_version(),
        "system": platform.platform(),
        "packages": {name: versions[name] for name in sorted(filter(None, versions), key=str.lower)},
    }
    return about, b"" if commit == "unknown" else uncommitted(Path(__file__).parents[3])


def _plugin_files(place: str) -> dict[str, Path]:
    """From a plugin's file, or from its module's name."""
    if place.endswith(".py"):
        return {Path(place).name: Path(place)}
    module = sys.modules[place.partition(".")[0]]
    if not hasattr(module, "__path__"):
        return _plugin_files(str(module.__file__)) if str(module.__file__).endswith(".py") else {}
    return {
        str(x.relative_to(root.parent)): x for root in map(Path, module.__path__) for x in root.rglob("*.py")
    }


def record_provenance(folder: Path, iteration: int) -> None:
    """Each start of a run has a folder of its own, as the code may have changed before a resume."""
    (about, patch), target, plugins = _installation(), folder / "provenance" / f"from_{iteration}", []
    for plugin, place in loaded_plugins().items():
        files = {name: x.read_bytes() for name, x in sorted(_plugin_files(place).items()) if x.is_file()}
        for name, data in files.items():
            write_atomic(target / "plugins" / name, data)
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        plugins.append({**plugin._asdict(), "sha256": hashes})
    write_atomic(target / "uncommitted.patch", patch)
    write_yaml(target / "versions.yaml", {"plugins": plugins, **about})

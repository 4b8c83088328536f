"""What a file is, by its first bytes; and where a run keeps its network."""

from __future__ import annotations

import contextlib
import itertools
import os
import pickletools
import zipfile
from pathlib import Path

_RUN_PARTS = ("exported", "params", "checkpoints")
_RUN_CONFIGS = {"env.yaml", "deploy.yaml", "cfgs.pkl", "parameters.pkl"}
_MOST_FOLDERS = 2000
_BY_SUFFIX = {".onnx": "onnx", ".pt": "torch", ".pth": "torch", ".jit": "torch"}
_MAKERS = {"brax": "Brax", "flax": "Flax", "jax": "JAX", "stable_baselines3": "Stable-Baselines3"}


def _head(path: Path, size: int) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


def kind_of(path: Path) -> str:
    """onnx, torch, archive, pickle or text. A damaged network goes by its name, so its reader says why."""
    head = _head(path, 64) if path.is_file() else b""
    if head[:1] == b"\x08" and b"\x02" < head[1:2] < b"\x20":  # The version, with which ONNX begins.
        return "onnx"
    if head.startswith(b"PK\x03\x04"):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "torch" if any(name.endswith("/data.pkl") for name in archive.namelist()) else "archive"
    old_torch = head[2:4] == b"\x8a\x0a"
    if head[:1] == b"\x80" and not old_torch:
        return "pickle"
    return {**_BY_SUFFIX, ".pkl": "pickle"}.get(path.suffix.lower(), "text")


def what_it_is(path: Path) -> str:
    """Of a pickle or an archive that no reader takes."""
    words: list[str] = []
    if kind_of(path) == "archive":
        with zipfile.ZipFile(path) as archive:
            saved = "_stable_baselines3_version" in archive.namelist()
        return "a Stable-Baselines3 model" if saved else "a zip archive, but not torch's"
    with contextlib.suppress(ValueError):
        for _, argument, _ in itertools.islice(pickletools.genops(_head(path, 1 << 16)), 500):
            words.append(str(argument).partition(".")[0])
    maker = next((_MAKERS[word] for word in words if word in _MAKERS), "")
    return f"a pickle of {maker}'s parameters" if maker else "a pickle that is no run's config"


def networks_in(folder: Path) -> list[Path]:
    return [
        file for file in sorted(folder.glob("*")) if file.is_file() and kind_of(file) in ("onnx", "torch")
    ]


def runs_below(folder: Path) -> list[Path]:
    """The folders further down that have a network, or a run's config."""
    runs: dict[Path, None] = {}
    for inner, folders, files in itertools.islice(os.walk(folder), _MOST_FOLDERS):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "site-packages")
        here = Path(inner)
        if _RUN_CONFIGS & set(files) or any(Path(name).suffix.lower() in _BY_SUFFIX for name in files):
            runs[here.parent if here.name in _RUN_PARTS else here] = None
    return [run for run in runs if folder in run.parents]


def network_of_run(config: Path) -> Path | None:
    """An export if there is one, and otherwise the newest checkpoint."""
    beside = config.resolve().parent
    run = beside.parent if beside.name == "params" else beside
    for folder in dict.fromkeys((run / "exported", run, beside)):
        files = networks_in(folder)
        numbered = {x: int(x.stem[6:]) for x in files if x.stem[:6] == "model_" and x.stem[6:].isdecimal()}
        for kind in ("onnx", "torch"):
            exports = [x for x in files if x not in numbered and kind_of(x) == kind]
            if len(chosen := [x for x in exports if x.stem == "policy"] or exports) == 1:
                return chosen[0]
        if numbered:
            return max(numbered, key=lambda x: (numbered[x], kind_of(x) == "onnx"))
    return None

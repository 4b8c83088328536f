"""The files that `torch.save` and `torch.jit.save` write, read without torch and without running a pickle."""

from __future__ import annotations

import io
import math
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from go2_policy.bundle.bundle import MAX_FILE_BYTES
from go2_policy.errors import Go2Error
from go2_policy.files import read_bytes
from go2_tools.importers.inert_pickle import OPAQUE, STORED, Named, parse

_DTYPES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "BoolStorage": "?",
}


def unpack(path: Path) -> dict[str, bytes]:
    """The archive's files, by their names inside its one folder."""
    data = read_bytes(path, MAX_FILE_BYTES)
    if data.startswith(b"version http"):
        raise Go2Error(f"{path} is a Git LFS pointer, not the file itself: run `git lfs pull`")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(item.file_size for item in archive.infolist()) > MAX_FILE_BYTES:
            raise Go2Error(f"{path} unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MiB")
        files = {item.filename.partition("/")[2]: archive.read(item) for item in archive.infolist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        files = {}
    if "data.pkl" not in files:
        raise Go2Error(f"{path} is cut short, or was not saved by torch 1.6 or later: copy or save it again")
    return files


def is_script(files: dict[str, bytes]) -> bool:
    return "constants.pkl" in files


def read_saved(path: Path, files: dict[str, bytes] | None = None) -> Any:
    """What `torch.save` was given, with each tensor as a read-only numpy array."""
    stored = files or unpack(path)

    def build(callee: Named, arguments: list[Any]) -> Any:
        if callee == STORED:
            _, kind, key, *_ = arguments
            known = isinstance(kind, Named) and kind.name in _DTYPES
            return np.frombuffer(stored[f"data/{key}"], _DTYPES[kind.name]) if known else OPAQUE
        if callee == ("torch._utils", "_rebuild_parameter"):
            return arguments[0]
        if callee != ("torch._utils", "_rebuild_tensor_v2") or not isinstance(arguments[0], np.ndarray):
            return OPAQUE
        storage, offset, shape, strides = arguments[:4]
        if not all(isinstance(x, int) and x >= 0 for x in (offset, *shape, *strides)):
            raise ValueError("a tensor's shape is not whole numbers")
        if math.prod(shape) > storage.size:  # A broadcast view, which could be of any size.
            return OPAQUE
        size = storage.itemsize
        return np.ndarray(shape, storage.dtype, storage, offset * size, [step * size for step in strides])

    return parse(stored["data.pkl"], path, build)

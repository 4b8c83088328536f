"""Reading the YAML that users write, and writing files and folders that a crash cannot leave half done."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import pickle
import re
import shutil
import zlib
from pathlib import Path
from typing import Any, Iterator, Mapping

import yaml

from go2_policy.errors import Go2Error
from go2_policy.helper import start_helper

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 200_000

_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# YAML 1.1 reads 070 in base 8, and 1:30 in base 60.
_OTHER_BASE = re.compile(r"[-+]?(0[0_]*[1-7]_*[0-7][0-7_]*|[1-9]\d*(:[0-5]?\d)+|\d+(:[0-5]?\d)+\.\d*)")


def _refuse(event: Any, problem: str) -> None:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _check_keys(keys: list[yaml.Event]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarEvent):
            if key.value in seen:
                _refuse(key, f"{key.value!r} is given twice")
            seen.add(key.value)


def _check(text: bytes | str) -> None:
    """Refuse what would be misread in silence, or has no bound, before anything is built."""
    open_nodes: list[tuple[str | None, int, list[yaml.Event]]] = []
    sizes: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(text, _LOADER):
        if open_nodes and isinstance(event, yaml.NodeEvent):
            open_nodes[-1][2].append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total, []))
            sizes[event.anchor] = MAX_YAML_VALUES  # An alias to a node still open never ends.
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, children = open_nodes.pop()
            sizes[anchor] = total - start
            if isinstance(event, yaml.MappingEndEvent):
                _check_keys(children[::2])
        else:
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        plain = event.value if isinstance(event, yaml.ScalarEvent) and not event.style else ""
        if _OTHER_BASE.fullmatch(plain):
            _refuse(event, f"write {plain} as a number with no leading 0 or colon, or put it in quotes")
        if len(open_nodes) > MAX_YAML_DEPTH:
            raise yaml.YAMLError(f"nested more than {MAX_YAML_DEPTH} deep")
        if total > MAX_YAML_VALUES:
            raise yaml.YAMLError(f"holds more than {MAX_YAML_VALUES} values")


def parse_yaml(text: bytes | str, source: str) -> Any:
    """Parse YAML within the limits above. `source` names it in errors."""
    try:
        _check(text)
        return yaml.load(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Go2Error(f"{source}{line}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise Go2Error(f"{source}: not text at byte {error.position}: save it as UTF-8") from None
    except (yaml.YAMLError, ValueError) as error:
        raise Go2Error(f"{source}: {error}") from None
    except (LookupError, AttributeError, TypeError):  # PyYAML's answers to `!!bool maybe` and its like.
        raise Go2Error(f"{source}: a value does not fit its `!!` tag") from None


def read_bytes(path: str | Path, max_bytes: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:  # The second is for a name with a NUL in it.
        raise Go2Error(f"cannot read {path!s:.200}: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise Go2Error(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB")
    return data


def read_yaml(path: str | Path) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty mapping."""
    data = parse_yaml(read_bytes(path, MAX_YAML_BYTES), str(path))
    if data is not None and not isinstance(data, dict):
        raise Go2Error(f"{path}: expected `key: value` lines, found a {type(data).__name__}")
    return data or {}


def yaml_bytes(data: dict[str, Any]) -> bytes:
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=110, allow_unicode=True)
    return text.encode()


def unused_path(name: str, suffix: str = "") -> Path:
    """With -2, -3 and so on before the suffix, if that is taken."""
    paths = (Path(name + f"-{number}" * (number > 1) + suffix) for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def write_yaml(path: str | Path, data: dict[str, Any]) -> None:
    write_atomic(path, yaml_bytes(data))


def write_atomic(path: str | Path, data: bytes) -> None:
    """Replace the file `path` whole or not at all."""
    with _writing(path):
        target = Path(path).absolute()
        if target.exists() and not target.is_file():
            raise Go2Error(f"cannot write {path}: it is not a plain file")
        with _scratch(target.parent, target) as (scratch, _):
            try:
                _write_new(scratch / "new", data, target)
                target.parent.mkdir(parents=True, exist_ok=True)
                os.replace(scratch / "new", target)
            finally:
                shutil.rmtree(scratch)


def write_folder(folder: str | Path, files: Mapping[str, bytes | None]) -> None:
    """Put all of `files` into `folder`, or none of them. None removes a file; every other file stays.

    After a kill or a full disk the folder is the old whole or the new whole, with nothing left beside it.
    """
    with _writing(folder):
        target = Path(os.path.realpath(folder))
        for name in files:
            if (target / name).is_dir():
                raise Go2Error(f"cannot write {Path(folder, name)}: it is a folder")
        fixed = target.is_dir() and (os.path.ismount(target) or not os.access(target.parent, os.W_OK))
        with _scratch(target if fixed else target.parent, target) as (scratch, lock), start_helper(
            "go2_policy.mover:run", str(scratch), str(target), outlives_parent=True, pass_fds=[lock]
        ) as mover:
            (scratch / "new").mkdir()
            for name, data in files.items():
                if data is not None:
                    _write_new(scratch / "new" / name, data, target / name)
            mover.communicate(pickle.dumps([name for name, data in files.items() if data is None]))
        if (status := mover.returncode) != 0:
            raise OSError(status, os.strerror(status) if status > 0 else "interrupted")


@contextlib.contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Go2Error(f"cannot write {path}: {error.strerror}") from None


def _write_new(path: Path, data: bytes, replaced: Path) -> None:
    with open(path, "xb") as file:
        with contextlib.suppress(OSError):
            shutil.copymode(replaced, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _scratch(place: Path, target: Path) -> Iterator[tuple[Path, int]]:
    """An empty folder in or above `place`, for the caller to remove, and the descriptor that locks it.

    What a kill or a power cut leaves there, the next write to `target` clears.
    """
    place = next(folder for folder in (place, *place.parents) if folder.exists())
    path = place / f".go2-partial-{zlib.crc32(os.fsencode(target)):08x}"
    with contextlib.ExitStack() as stack:
        while True:  # Writers to one target take turns, and each removes the folder.
            with contextlib.suppress(FileExistsError):
                path.mkdir()
            with contextlib.suppress(FileNotFoundError):
                lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(lock), path.stat()):
                    stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
                    break
        for left in path.iterdir():
            shutil.rmtree(left) if left.is_dir() else left.unlink()
        yield path, lock

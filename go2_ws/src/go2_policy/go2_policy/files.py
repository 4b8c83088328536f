"""Reading the YAML that users write, and writing files and folders that a crash cannot leave half done."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import itertools
import os
import shutil
import subprocess
import zlib
from pathlib import Path
from typing import Any, Collection, Iterator, Mapping

import yaml

from go2_policy.errors import Go2Error

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 200_000
_MAX_LINKED_FILES = 1000

_SWEEP = 'read _; rm -rf "$1" || { find "$1" -type d -exec chmod u+rwx {} +; rm -rf "$1"; }'
_MOVE_IN = """new=$1 to=$2; shift 2; set -e
for name; do if [ -e "$new/$name" ]; then mv -f "$new/$name" "$to/$name"; else rm -f "$to/$name"; fi; done"""

_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Base):
    """Refuses a repeated key, which PyYAML would silently resolve to the last one."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_number(self, node: yaml.ScalarNode) -> Any:
        """As YAML 1.2 has it. PyYAML would read 070 in base 8, and 1:30 in base 60."""
        if ":" in node.value:
            return node.value
        if node.tag.endswith("float"):
            return self.construct_yaml_float(node)
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdigit() else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)


def _check_extent(text: bytes | str) -> None:
    """Bound nesting and alias expansion from the event stream, before anything is built."""
    open_nodes: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            sizes[event.anchor] = MAX_YAML_VALUES  # An alias to a node still open never ends.
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = total - start
        else:
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_nodes) > MAX_YAML_DEPTH:
            raise yaml.YAMLError(f"nested more than {MAX_YAML_DEPTH} deep")
        if total > MAX_YAML_VALUES:
            raise yaml.YAMLError(f"holds more than {MAX_YAML_VALUES} values")


def parse_yaml(text: bytes | str, source: str) -> Any:
    """Parse YAML within the limits above. `source` names it in errors."""
    try:
        _check_extent(text)
        return yaml.load(text, _Loader)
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


def write_yaml(path: str | Path, data: dict[str, Any]) -> None:
    write_atomic(path, yaml_bytes(data))


def write_atomic(path: str | Path, data: bytes) -> None:
    """Replace the file `path` whole or not at all."""
    with _writing(path):
        target = Path(path).absolute()
        if target.exists() and not target.is_file():
            raise Go2Error(f"cannot write {path}: it is not a plain file")
        with _scratch(target.parent, target) as (scratch, _):
            _write_new(scratch / "new", data, target)
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(scratch / "new", target)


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
        with _scratch(target if fixed else target.parent, target) as (scratch, alive_fd):
            new, copy = scratch / "new", scratch / "copy"
            new.mkdir()
            for name, data in files.items():
                if data is not None:
                    _write_new(new / name, data, target / name)
            if not target.is_dir():
                target.parent.mkdir(parents=True, exist_ok=True)
                os.rename(new, target)
            elif not fixed and _swap_in_copy(target, new, copy, files):
                # The folder itself goes back, brought up to date, as a shell may be standing in it.
                _move_in(new, copy, files, alive_fd)
                _exchange(copy, target)
            else:
                _move_in(new, target, files, alive_fd)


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


def _shell(script: str, *words: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    """A shell in a session of its own, which no signal to this process or its terminal reaches."""
    path = os.pathsep.join([os.defpath, *os.get_exec_path()])
    command = ["/bin/sh", "-c", script, "go2", *words]
    return subprocess.Popen(command, env={"PATH": path}, start_new_session=True, **options)


@contextlib.contextmanager
def _scratch(place: Path, target: Path) -> Iterator[tuple[Path, int]]:
    """An empty folder in or above `place`, and a descriptor that keeps it from being swept away.

    Another process sweeps, so that it happens after SIGKILL too. What a power cut leaves, the next
    write to `target` clears.
    """
    place = next(folder for folder in (place, *place.parents) if folder.exists())
    path = place / f".go2-partial-{zlib.crc32(os.fsencode(target)):08x}"
    with contextlib.ExitStack() as stack:
        while True:  # Writers to one target take turns, and each one's sweeper removes the folder.
            with contextlib.suppress(FileExistsError):
                path.mkdir()
            with contextlib.suppress(FileNotFoundError):
                lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(lock), path.stat()):
                    stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
                    break
        sweeper = _shell(_SWEEP, path, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, pass_fds=[lock])
        stack.callback(sweeper.communicate, b"\n")
        for left in path.iterdir():
            shutil.rmtree(left) if left.is_dir() else left.unlink()
        assert sweeper.stdin
        yield path, sweeper.stdin.fileno()


def _exchange(a: Path, b: Path) -> None:
    """Swap two folders in one step: renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE)."""
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if not rename or rename(-100, os.fsencode(a), -100, os.fsencode(b), 2):
        number = ctypes.get_errno() if rename else errno.ENOSYS
        raise OSError(number, os.strerror(number))


def _swap_in_copy(folder: Path, new: Path, copy: Path, names: Collection[str]) -> bool:
    """Trade `folder` for a `copy` made of hard links, with the new files in it.

    False where that cannot be done (NFS, FAT), or where the folder is too large to be a command's own.
    """
    try:
        if next(itertools.islice(folder.rglob("*"), _MAX_LINKED_FILES, None), None):
            return False
        shutil.copytree(folder, copy, True, lambda at, _: names if at == str(folder) else (), os.link)
        for file in new.iterdir():
            os.link(file, copy / file.name)
        _exchange(copy, folder)
    except OSError:
        return False
    return True


def _move_in(new: Path, folder: Path, files: Mapping[str, bytes | None], alive_fd: int) -> None:
    """File by file, in a process that finishes the job if this one is killed."""
    mover = _shell(_MOVE_IN, new, folder, *files, stderr=subprocess.PIPE, pass_fds=[alive_fd])
    complaint = mover.communicate()[1].decode(errors="replace")
    if mover.returncode:
        raise OSError(errno.EIO, complaint.rpartition(": ")[2].strip() or "interrupted")

"""Reading the YAML that users write, and writing files that a crash cannot leave half done."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import yaml

from go2_policy.errors import Go2Error

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 200_000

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
    except OSError as error:
        raise Go2Error(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise Go2Error(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB")
    return data


def read_yaml(path: str | Path) -> dict[str, Any]:
    """The mapping in a YAML file; an empty file is an empty mapping."""
    data = parse_yaml(read_bytes(path, MAX_YAML_BYTES), str(path))
    if data is not None and not isinstance(data, dict):
        raise Go2Error(f"{path}: expected `key: value` lines, found a {type(data).__name__}")
    return data or {}


def write_atomic(path: str | Path, data: bytes) -> None:
    """Replace `path` whole or not at all."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise Go2Error(f"cannot write {path}: {error.strerror}") from None


def write_yaml(path: str | Path, data: dict[str, Any]) -> None:
    text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None, width=110, allow_unicode=True)
    write_atomic(path, text.encode())

"""The plain data in a pickle, read from its opcodes: nothing that it names is imported or called."""

from __future__ import annotations

import itertools
import pickletools
from pathlib import Path
from typing import Any, Callable, NamedTuple

from go2_policy.errors import Go2Error

MAX_BYTES = 16 << 20
MAX_OPCODES = 200_000
MAX_DEPTH = 32

OPAQUE = "(an object)"
"""Stands for whatever would have to be built by running code, such as a tensor."""

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_SEQUENCES = ("EMPTY_LIST", "EMPTY_TUPLE", "LIST", "TUPLE", "TUPLE1", "TUPLE2", "TUPLE3")


class Named(NamedTuple):
    """A class or function that a pickle refers to."""

    module: str
    name: str


Build = Callable[[Named, list], Any]
"""What to put in place of a call with these arguments."""

STORED = Named("", "persistent_id")
"""The callee for data that a pickle keeps outside itself."""


def _run(data: bytes, build: Build) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in itertools.islice(pickletools.genops(data), MAX_OPCODES):
        name, before = opcode.name, opcode.stack_before
        if name == "MARK":
            marks.append(len(stack))
            continue
        if name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
            continue
        start = len(stack) - len(before)
        if pickletools.markobject in before:
            start = marks.pop() - before.index(pickletools.markobject)
        if start < 0:
            raise ValueError(f"{name} finds too little on the stack")
        taken, stack[start:] = stack[start:], []
        if name == "STOP":
            return taken[0]
        if name.endswith("GET"):
            stack.append(memo[argument])
        elif opcode.stack_after:
            stack.append(_result(name, argument, taken, build))
    raise ValueError(f"its first record has more than {MAX_OPCODES} opcodes")


def _result(name: str, argument: Any, taken: list[Any], build: Build) -> Any:
    if name in ("GLOBAL", "STACK_GLOBAL"):
        return Named(*(taken or argument.split(" ", 1)))
    if name == "BINPERSID":
        return build(STORED, taken[0])
    if name == "REDUCE" and isinstance(taken[0], Named):
        return {} if taken == [Named("collections", "OrderedDict"), []] else build(*taken)
    if name == "BUILD" and isinstance(taken[0], dict):
        return taken[0]
    if name in _SEQUENCES:
        return taken
    if name in ("EMPTY_DICT", "DICT"):
        name, taken = "SETITEMS", [{}, *taken]
    if name.startswith("SETITEM") and isinstance(taken[0], dict):
        taken[0].update((key, value) for key, value in zip(taken[1::2], taken[2::2]) if isinstance(key, str))
        return taken[0]
    if name.startswith("APPEND") and isinstance(taken[0], list):
        taken[0].extend(taken[1:])
        return taken[0]
    if isinstance(argument, (int, float)) or "UNICODE" in name:
        return argument
    return _CONSTANTS.get(name, OPAQUE)


def _check_extent(value: Any) -> None:
    """Shared references can make a small file a huge or endless tree."""
    pending, count = [(value, 0)], 0
    while pending:
        value, depth = pending.pop()
        if isinstance(value, (dict, list)):
            count += len(value)
            if depth >= MAX_DEPTH or count > MAX_OPCODES:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep or has over {MAX_OPCODES} values")
            pending += [(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)]


def parse(data: bytes, source: Path, build: Build = lambda callee, arguments: OPAQUE) -> Any:
    """The first record. Tuples become lists, and mappings keep only their text keys."""
    try:
        value = _run(data, build)
        _check_extent(value)
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise Go2Error(f"{source} is not a readable pickle: {error}") from None
    return value


def read_first_record(path: Path) -> Any:
    try:
        with open(path, "rb") as file:
            return parse(file.read(MAX_BYTES), path)
    except OSError as error:
        raise Go2Error(f"cannot read {path}: {error.strerror}") from None

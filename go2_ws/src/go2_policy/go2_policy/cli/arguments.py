"""Typed dataclasses as command lines."""

from __future__ import annotations

import errno
import os
from pathlib import Path
from typing import Any, TypeVar

import tyro
from tyro import _errors as events

from go2_policy.errors import Go2Error

T = TypeVar("T")


def _mistake(event: events.ParseErrorEvent) -> str:
    if unknown := getattr(event, "tokens", None) or getattr(event, "unrecognized_tokens", None):
        return f"unknown option or stray word: {' '.join(unknown):.200}"
    if isinstance(event, events.MissingArgs):
        return f"give {' and '.join(each.arg.display_name() for each in event.missing_arguments)}"
    argument = getattr(event, "argument", None)
    name = argument.display_name() if argument else "an option"
    if isinstance(event, events.InvalidChoice):
        return f"{name} is {event.value!r:.60}: choose from {', '.join(event.choices)}"
    if isinstance(event, events.InstantiationFailure):
        return f"{name}: {event.message:.200}"
    return f"{name} needs a value"


def _usable(value: Any) -> Any:
    """A path, with ~ expanded as a shell does not after `=`. One that can name no file is refused now."""
    if isinstance(value, tuple):
        return tuple(map(_usable, value))
    if not isinstance(value, Path):
        return value
    path = Path(os.path.expanduser(value))
    try:
        path.stat()
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise Go2Error(f"cannot use {path!s:.200}: {error.strerror}") from None
    return path


def _parse(kind: type[T], command: str, argv: list[str], leftovers: bool) -> tuple[T, list[str]]:
    def refuse(event: events.ParseErrorEvent) -> None:
        raise Go2Error(f"{_mistake(event)} (see `go2 {command} --help`)")

    options: Any = {"config": (tyro.conf.FlagCreatePairsOff,), "return_unknown_args": leftovers}
    with events.on_parse_error(refuse):
        parsed: Any = tyro.cli(kind, prog=f"go2 {command}", args=argv, **options)
    args, words = parsed if leftovers else (parsed, [])
    vars(args).update({name: _usable(value) for name, value in vars(args).items()})
    return args, words


def parse_arguments(kind: type[T], command: str, argv: list[str]) -> T:
    """Fill the dataclass `kind` from `argv`. A mistake becomes one line, in place of tyro's panel."""
    return _parse(kind, command, argv, False)[0]


def parse_with_leftovers(kind: type[T], command: str, argv: list[str]) -> tuple[T, list[str]]:
    """The same, with the words that are no option of `kind`, in order."""
    return _parse(kind, command, argv, True)

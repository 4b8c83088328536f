"""Errors that a user can act on. The command line prints them as one line, with exit status 2."""

from __future__ import annotations

import difflib
from typing import Collection, Iterable


class Go2Error(ValueError):
    """Bad input or a missing prerequisite. The message names the cause and the fix.

    It is a ValueError so that, raised while a file is validated, it is reported with the file and key.
    """


class BundleError(Go2Error):
    """A bundle is missing, damaged, or cannot run on the robot."""


class MissingExtraError(Go2Error):
    """An optional dependency is not installed."""

    def __init__(self, module: str, extra: str) -> None:
        super().__init__(f"{module} is not installed: run `pip install '.[{extra}]'` in the go2-stack folder")


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(word, names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


def known(kind: str, name: str, names: Collection[str]) -> str:
    """`name`, if it is one of `names`."""
    if name not in names:
        raise Go2Error(f"unknown {kind} {name!r}; {suggest(str(name), names)}")
    return name

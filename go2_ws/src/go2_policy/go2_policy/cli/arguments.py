"""Typed dataclasses as command lines."""

from __future__ import annotations

import contextlib
import io
import re
from typing import TypeVar

import tyro

from go2_policy.errors import Go2Error

T = TypeVar("T")


def parse_arguments(kind: type[T], command: str, argv: list[str]) -> T:
    """Fill the dataclass `kind` from `argv`. A mistake becomes one line, in place of tyro's panel."""
    panel = io.StringIO()
    try:
        with contextlib.redirect_stderr(panel):
            return tyro.cli(kind, prog=f"go2 {command}", args=argv, config=(tyro.conf.FlagCreatePairsOff,))
    except SystemExit as stop:
        if not stop.code:
            raise
    text = re.sub(r"\x1b\[[0-9;]*m|╭.*╮|[│╰╯─]", " ", panel.getvalue()).split("For full helptext")[0]
    raise Go2Error(f"{' '.join(text.split())} (see `go2 {command} --help`)")

"""`go2 excite`."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from pathlib import Path

from go2_policy.bundle.bundle import FILES
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_tools.identify.excitation import DURATION_S, excitation_bundle


@dataclass
class Arguments:
    """Write a bundle that sways on the spot and shakes each leg in turn, to record for `go2 fit`."""

    out: Path
    """The bundle's folder."""


def main(argv: list[str]) -> int:
    out = parse_arguments(Arguments, "excite", argv).out
    if any((out / name).exists() for name in FILES):
        raise Go2Error(f"{out} already holds a policy: choose another --out")
    excitation_bundle().save(out)
    print(f"wrote {out}; watch it first: go2 sim --policy {shlex.quote(str(out))} --seconds {DURATION_S:g}")
    return 0

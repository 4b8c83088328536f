"""`go2 export`."""

from __future__ import annotations

import copy
import importlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic

_MODULES = {"onnx": "onnx_file", "rl_sar": "rl_sar", "unitree_rl_lab": "unitree_rl_lab"}


@dataclass
class Arguments:
    """Write a bundle for a controller other than ours. An export carries none of our safety layer."""

    bundle: tyro.conf.Positional[str]
    """A bundle's folder, or a shipped one's name."""
    to: Literal["onnx", "rl_sar", "unitree_rl_lab"]
    """onnx is the whole control step as one graph. The others are the folders that those projects load."""
    out: Path
    """The folder to write."""
    approximate: bool = False
    """For unitree_rl_lab: go without the trims, and start the history with the first reading."""
    force: bool = False
    """Replace an export that is already there."""
    json: bool = False
    """Print one JSON object."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "export", argv)
    if args.approximate and args.to != "unitree_rl_lab":
        raise Go2Error(f"an export to {args.to} is exact: leave out --approximate")
    from go2_tools.exporters.common import NO_SAFETY  # Late, so that --help needs no extra.

    writer = importlib.import_module(f"go2_tools.exporters.{_MODULES[args.to]}")
    bundle, notes = copy.copy(Bundle.load(args.bundle)), []
    if args.approximate:
        notes = [f"it goes without {part}" for part in writer.inexpressible(bundle.spec)]
        bundle.spec = writer.approximated(bundle.spec)
    export = writer.export(bundle, args.out.resolve().name)
    paths = [args.out / name for name in export.files]
    if not args.force and (taken := next((path for path in paths if path.exists()), None)):
        raise Go2Error(f"{taken} exists: choose another --out, or add --force")
    for path, data in zip(paths, export.files.values()):
        write_atomic(path, data)
    notes += export.notes
    if args.json:
        proof = {"largest_target_difference_rad": export.difference_rad, "safety": NO_SAFETY}
        print(json.dumps({"format": args.to, "files": list(map(str, paths)), "notes": notes, **proof}))
        return 0
    print(*(f"wrote {path}" for path in paths), *(f"note: {note}" for note in notes), sep="\n")
    print(f"proof: on the bundle's vectors, its targets differ by at most {export.difference_rad:.1g} rad")
    print(NO_SAFETY)
    return 0

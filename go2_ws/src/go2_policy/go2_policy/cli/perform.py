"""`go2 motion perform`."""

from __future__ import annotations

import importlib.util
import json
import os
import threading
from dataclasses import dataclass

import tyro

from go2_policy.bringup.processes import not_sourced, on_stop_signal
from go2_policy.bringup.settings import SETTINGS
from go2_policy.cli.arguments import parse_arguments


@dataclass
class Arguments:
    """Send a clip to the action play_motion, and wait until the robot stands again. Ctrl-C cancels it.

    The exit status is 1 if the clip was refused or cut short.
    """

    clip: tyro.conf.Positional[str]
    """A shipped clip's name, or a file that the policy node can read."""
    namespace: str = ""
    """The launch's."""
    json: bool = False
    """Print one JSON object."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "motion perform", argv)
    namespace = SETTINGS["namespace"].parse(args.namespace).rstrip("/")
    for package in ("rclpy", "go2_msgs"):
        if importlib.util.find_spec(package) is None:
            raise not_sourced(package)
    from go2_policy.nodes.motion_client import play_motion

    interrupted = threading.Event()
    on_stop_signal(interrupted.set)
    clip = os.path.abspath(args.clip) if os.path.isfile(args.clip) or os.sep in args.clip else args.clip
    success, message = play_motion(clip, namespace, interrupted.is_set)
    print(json.dumps({"success": success, "message": message}) if args.json else message)
    return int(not success)

"""Dispatches `go2 motion COMMAND`."""

from __future__ import annotations

import importlib
import textwrap

from go2_policy.errors import known

_COMMANDS = {
    "play": ("go2_sim_bridge.cli.play", "replay clips in the browser, or film them"),
    "track": ("go2_training.cli.track", "let a tracker follow a clip in physics"),
    "convert": ("go2_policy.cli.convert", "check a clip, or cut one from a log, and save it"),
    "perform": ("go2_policy.cli.perform", "ask a running policy node to play a clip"),
}


def main(argv: list[str]) -> int:
    if argv and argv[0] not in ("-h", "--help"):
        module, _ = _COMMANDS[known("command", argv[0], _COMMANDS)]
        return importlib.import_module(module).main(argv[1:])
    from go2_policy.motion.files import shipped_clips

    rows = "\n".join(f"  {name:10}{summary}" for name, (_, summary) in _COMMANDS.items())
    clips = textwrap.fill(f"A CLIP is a file, a log, or one of: {', '.join(shipped_clips())}.", 100)
    print(f"usage: go2 motion COMMAND CLIP [options]\n\n{rows}\n\n{clips}")
    return 0

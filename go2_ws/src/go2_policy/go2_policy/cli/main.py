"""Dispatches `go2 COMMAND`. Only the chosen command's module is imported, so help is instant."""

from __future__ import annotations

import importlib
import io
import sys
from typing import Sequence

from go2_policy.errors import known, report_errors
from go2_policy.version import __version__

# Each module has `main(argv: list[str]) -> int`.
COMMANDS = {
    "sim": ("go2_sim_bridge.cli.sim", "walk a policy in simulation, in one process"),
    "launch": ("go2_policy.cli.launch", "start the ROS 2 nodes, in simulation or for the robot"),
    "train": ("go2_training.cli.train", "train a policy"),
    "recipe": ("go2_training.cli.recipe", "train a policy through all its stages"),
    "watch": ("go2_training.cli.watch", "see a run's robots in the browser while it trains"),
    "sweep": ("go2_training.cli.sweep", "train over seeds and values, here or through Slurm"),
    "compare": ("go2_training.cli.compare", "put runs to one test, and write their table and curves"),
    "import": ("go2_tools.cli.import_", "turn another project's policy into a bundle"),
    "export": ("go2_tools.cli.export", "write a bundle as one graph, or for another project"),
    "check": ("go2_tools.cli.check", "test a bundle in simulation before it touches a robot"),
    "score": ("go2_tools.cli.score", "measure what a policy can do, on a model that no training uses"),
    "team": ("go2_training.cli.team", "score a team policy on simulated robots"),
    "motion": ("go2_policy.cli.motion", "play, track, convert or perform motion clips"),
    "replay": ("go2_tools.cli.replay", "run a log through its bundle again, plot it or play it"),
    "fit": ("go2_tools.cli.fit", "fit a robot's delay, friction, motors and payload to a log"),
    "predict": ("go2_tools.cli.predict", "see how far the simulator is from the robot in a log"),
    "excite": ("go2_tools.cli.excite", "write a gentle routine whose log is good to fit"),
    "bridge": ("go2_sim_bridge.cli.bridge", "the simulated robot alone, on DDS, for any SDK program"),
    "guard": ("go2_policy.cli.guard", "damp the robot when its controller dies or freezes"),
    "doctor": ("go2_policy.cli.doctor", "check the computer, the network and the robot, moving nothing"),
    "bench": ("go2_training.cli.bench", "measure speed against a baseline in the same run"),
}


def _usage() -> str:
    rows = "\n".join(f"  {name:10}{summary}" for name, (_, summary) in COMMANDS.items())
    return f"usage: go2 COMMAND [options]\n\n{rows}\n\n`go2 COMMAND --help` lists a command's options."


def _dispatch(args: list[str]) -> int:
    if not args or args[0] in ("-h", "--help", "--version"):
        print(__version__ if args == ["--version"] else _usage())
        return 0
    module, _ = COMMANDS[known("command", args[0], COMMANDS)]
    return importlib.import_module(module).main(args[1:])


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be valid text.
    return report_errors(lambda: _dispatch(list(sys.argv[1:] if argv is None else argv)))


if __name__ == "__main__":
    sys.exit(main())

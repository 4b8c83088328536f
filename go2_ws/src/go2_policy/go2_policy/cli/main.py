"""Dispatches `go2 COMMAND`. Only the chosen command's module is imported, so help is instant."""

from __future__ import annotations

import importlib
import sys
from typing import Callable, Sequence

from go2_policy import __version__
from go2_policy.errors import Go2Error, MissingExtraError, known

# Each module has `main(argv: list[str]) -> int`.
COMMANDS = {
    "sim": ("go2_sim_bridge.cli.sim", "walk a policy in simulation, in one process"),
    "launch": ("go2_policy.cli.launch", "start the ROS 2 nodes, in simulation or for the robot"),
    "train": ("go2_training.cli.train", "train a policy"),
    "import": ("go2_training.cli.import_", "turn another project's policy into a bundle"),
    "check": ("go2_training.cli.check", "test a bundle in simulation before it touches a robot"),
    "team": ("go2_training.cli.team", "score a team policy on simulated robots"),
    "motion": ("go2_policy.cli.motion", "play, track, convert or perform motion clips"),
    "replay": ("go2_training.cli.replay", "run a log through its bundle again, plot it or play it"),
    "fit": ("go2_training.cli.fit", "fit a robot's delay, friction, motors and payload to a log"),
    "excite": ("go2_training.cli.excite", "write a gentle routine whose log is good to fit"),
    "bridge": ("go2_sim_bridge.cli.bridge", "the simulated robot alone, on DDS, for any SDK program"),
    "guard": ("go2_policy.cli.guard", "damp the robot when its controller dies or freezes"),
    "doctor": ("go2_policy.cli.doctor", "check the computer, the network and the robot, moving nothing"),
    "bench": ("go2_training.cli.bench", "measure speed against a baseline in the same run"),
}

# Which extra installs an optional top-level module.
EXTRAS = {
    "cyclonedds": "robot",
    "gymnasium": "train",
    "matplotlib": "train",
    "mjbatch": "train",
    "mujoco_warp": "warp",
    "onnx": "train",
    "pettingzoo": "train",
    "tensorboard": "train",
    "torch": "train",
    "warp": "warp",
}


def _usage() -> str:
    rows = "\n".join(f"  {name:10}{summary}" for name, (_, summary) in COMMANDS.items())
    return f"usage: go2 COMMAND [options]\n\n{rows}\n\n`go2 COMMAND --help` lists a command's options."


def explain_missing(error: ModuleNotFoundError) -> Exception:
    """The error that tells a user how to get a missing module, if it is one of ours to explain."""
    module = (error.name or "").split(".")[0]
    if module in ("mujoco", "mjbatch", "mujoco_warp", "viser") and sys.version_info < (3, 10):
        return Go2Error(f"this needs {module}, which needs Python 3.10 or newer; this is {sys.version[:3]}")
    if module in ("mujoco", "viser", "trimesh", "go2_sim_bridge", "go2_training"):
        return Go2Error(f"{module} is not installed: run `pip install .` in the go2-stack folder")
    return MissingExtraError(module, EXTRAS[module]) if module in EXTRAS else error


def report_errors(run: Callable[[], int]) -> int:
    """The exit status of `run`. What a user can mend is printed as one line."""
    try:
        try:
            return run()
        except ModuleNotFoundError as error:
            raise explain_missing(error) from None
    except Go2Error as error:
        print(f"go2: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _dispatch(name: str, argv: list[str]) -> int:
    module, _ = COMMANDS[known("command", name, COMMANDS)]
    return importlib.import_module(module).main(argv)


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    if not args or args[0] in ("-h", "--help", "--version"):
        print(__version__ if args == ["--version"] else _usage())
        return 0
    return report_errors(lambda: _dispatch(args[0], args[1:]))


if __name__ == "__main__":
    sys.exit(main())

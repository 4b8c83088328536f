"""Errors that a user can act on. The command line prints them as one line, with exit status 2."""

from __future__ import annotations

import contextlib
import difflib
import errno
import os
import select
import shlex
import signal
import sys
from typing import Callable, Collection, Iterable

OWN_PACKAGES = ("go2_policy", "go2_sim_bridge", "go2_tools", "go2_training")
# Which extra installs an optional top-level module. The base install has those with "".
EXTRAS = {
    **dict.fromkeys(("mujoco", "viser", "trimesh", *OWN_PACKAGES), ""),
    **dict.fromkeys(("gymnasium", "matplotlib", "mjbatch", "onnx", "pettingzoo"), "train"),
    **dict.fromkeys(("scipy", "submitit", "tensorboard", "torch"), "train"),
    "wandb": "wandb",
    **dict.fromkeys(("mujoco_warp", "warp"), "warp"),
    "cyclonedds": "robot",
    "sapien": "physx",
}
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


class Go2Error(ValueError):
    """Bad input or a missing prerequisite. The message names the cause and the fix.

    It is a ValueError so that, raised while a file is validated, it is reported with the file and key.
    """


class BundleError(Go2Error):
    """A bundle is missing, damaged, or cannot run on the robot."""


class MissingExtraError(Go2Error):
    """An optional dependency is not installed."""

    def __init__(self, module: str, extra: str) -> None:
        super().__init__(f"{module} is not installed: {install_advice(extra)}")

    def __reduce__(self) -> tuple[type, tuple]:
        return Go2Error, self.args


def install_advice(extra: str) -> str:
    """How to add an extra to this installation. Given the name of one that it has, pip fetches no other."""
    from importlib import metadata

    pip, extras = f"{shlex.quote(sys.executable)} -m pip install", f"[{extra}]" if extra else ""
    try:
        return f"run `{pip} 'go2-stack{extras}=={metadata.version('go2-stack')}'`"
    except metadata.PackageNotFoundError:
        return f"run `{pip} '.{extras}'` in the go2-stack folder that colcon built from"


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


def explain_missing(error: ModuleNotFoundError) -> Exception:
    """The error that tells a user how to get a missing module, if it is one of ours to explain."""
    module = (error.name or "").split(".")[0]
    if module in ("mujoco", "mjbatch", "mujoco_warp", "sapien", "viser") and sys.version_info < (3, 10):
        return Go2Error(f"this needs {module}, which needs Python 3.10 or newer; this is {sys.version[:3]}")
    return MissingExtraError(module, EXTRAS[module]) if module in EXTRAS else error


def say(text: str) -> None:
    """One line on stderr, if anyone still reads that."""
    with contextlib.suppress(OSError):
        print(f"go2: {' '.join(text.splitlines())}", file=sys.stderr, flush=True)


def _reader_has_gone() -> bool:
    outputs = select.poll()
    for fd in (1, 2):
        outputs.register(fd, select.POLLERR)
    return bool(outputs.poll(0))


def _abandon_failed_output() -> None:
    """Python would try what is left in the buffer again as it exits, and then complain at length."""
    for stream in (sys.stdout, sys.stderr):
        try:
            print(end="", file=stream, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def report_errors(run: Callable[[], int]) -> int:
    """The exit status of `run`. What a user can mend is printed as one line."""
    try:
        try:
            return run()
        except ModuleNotFoundError as error:
            raise explain_missing(error) from None
        finally:
            print(end="", flush=True)
    except Go2Error as error:
        say(str(error))
    except OSError as error:
        if isinstance(error, BrokenPipeError) and _reader_has_gone():
            return 128 + signal.SIGPIPE  # As any other program that `head` has had enough of.
        if not error.filename and error.errno not in _DISK_ERRORS:
            raise
        say(f"cannot use {error.filename or 'the output'!s:.200}: {error.strerror}")
    except KeyboardInterrupt:
        return 130
    finally:
        _abandon_failed_output()
    return 2

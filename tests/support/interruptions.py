"""Runs a `go2` command again and again, each time killed or out of disk one step later.

    python -m support.interruptions ROOT RESULTS WORDS...

The command writes under ROOT. Each outcome is copied to RESULTS/HOW-N, with its status and stderr beside it.
The work before the command's first write is done once: every attempt is a fork from that moment.
"""

import fcntl
import importlib
import itertools
import json
import os
import resource
import shutil
import signal
import sys
import traceback
from pathlib import Path

from go2_policy.cli.main import main

ROOT, RESULTS = map(Path, sys.argv[1:3])


def steps(event, args):
    """Each write and rename, and the moment after a writer's turn."""
    return (
        writes(event, args) or event == "os.rename" or (event == "fcntl.flock" and args[1] == fcntl.LOCK_UN)
    )


def writes(event, args):
    return event == "open" and str(args[0]).startswith(str(ROOT)) and args[2] & (os.O_WRONLY | os.O_RDWR)


def makes_a_folder(event, args):
    return event == "os.mkdir" and str(args[0]).startswith(str(ROOT)) and not os.path.exists(args[0])


def kill():
    os.killpg(0, signal.SIGKILL)


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


class Saboteur:
    def __init__(self):
        self.forked, self.watch, self.left = False, None, 0

    def __call__(self, event, args):
        if self.watch and self.watch(event, args):
            self.left -= 1
            if self.left == 0:
                print("struck", file=sys.stderr, flush=True)
                self.strike()
        elif not self.forked and (writes(event, args) or makes_a_folder(event, args)):
            self.forked = True
            self.fork_attempts()
            self(event, args)

    def fork_attempts(self):
        """Returns only in an attempt."""
        shutil.copytree(ROOT, RESULTS / "before")
        for watch, strike in ((steps, kill), (writes, fill_disk)):
            for count in itertools.count(1):
                reading, writing = os.pipe()
                if not (child := os.fork()):
                    os.setsid()
                    for fd in (1, 2):
                        os.dup2(writing, fd)
                    self.watch, self.strike, self.left = watch, strike, count
                    return
                os.close(writing)
                with open(reading) as pipe:
                    output = pipe.read()  # It ends when every process that the command started has.
                status = os.waitpid(child, 0)[1]
                _, struck, said = output.partition("struck\n")
                name = f"{strike.__name__}-{count}" if struck else "whole"
                shutil.rmtree(RESULTS / name, ignore_errors=True)
                shutil.move(ROOT, RESULTS / name)
                shutil.copytree(RESULTS / "before", ROOT)
                (RESULTS / f"{name}.json").write_text(json.dumps([os.WEXITSTATUS(status), said or output]))
                if not struck:
                    break
        os._exit(0)


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # A fork keeps no pool of threads.
    if sys.argv[3] == "train":
        importlib.import_module("matplotlib.figure")
    sys.addaudithook(Saboteur())
    try:
        status = main(sys.argv[3:])
    except BaseException:
        traceback.print_exc()
        status = 99
    os._exit(status)

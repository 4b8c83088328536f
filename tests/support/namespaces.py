"""Two computers and a cable: network namespaces joined by a veth pair. They vanish with the test."""

import contextlib
import ctypes
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

_CLONE_NEWNET = 0x40000000
_LIBC = ctypes.CDLL(None)
_HERE = "/proc/thread-self/ns/net"


class Computer:
    """Inside a `with`, whatever this thread opens or starts is on that computer."""

    def __init__(self):
        self._home = os.open(_HERE, os.O_RDONLY)
        if _LIBC.unshare(_CLONE_NEWNET):
            pytest.skip("making a network namespace needs root")
        self.handle = os.open(_HERE, os.O_RDONLY)
        self.__exit__()
        self.ip("link set lo up")

    def __enter__(self):
        assert _LIBC.setns(self.handle, _CLONE_NEWNET) == 0

    def __exit__(self, *_):
        assert _LIBC.setns(self._home, _CLONE_NEWNET) == 0

    def ip(self, words):
        with self:
            return subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True).stdout

    def close(self):
        os.close(self.handle)
        os.close(self._home)


def connect(first, second, interface, subnet):
    """A cable whose ends are both called `interface`, at the subnet's addresses 1 and 2."""
    peer = f"peer name {interface} netns /proc/{os.getpid()}/fd/{second.handle}"
    first.ip(f"link add {interface} type veth {peer}")
    for host, computer in enumerate((first, second), start=1):
        computer.ip(f"link set {interface} addrgenmode none")  # Or IPv6 announces itself.
        computer.ip(f"address add {subnet}.{host}/24 dev {interface}")
        computer.ip(f"link set {interface} up")
        computer.ip(f"route replace default dev {interface}")


def packets_sent(computer):
    return json.loads(computer.ip("-json -statistics link show cable"))[0]["stats64"]["tx"]["packets"]


@contextlib.contextmanager
def cabled_pair():
    """Each has one interface, `cable`, which leads only to the other."""
    with contextlib.closing(Computer()) as first, contextlib.closing(Computer()) as second:
        connect(first, second, "cable", "192.0.2")
        yield first, second


def in_its_own_process(test):
    """For a test that uses ROS in a namespace: Fast DDS lists a process's interfaces once, for good."""

    @functools.wraps(test)
    def run(**fixtures):
        if "GO2_TEST_ALONE" in os.environ:
            return test(**fixtures)
        Computer().close()  # Skips here, where it is seen.
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = [sys.executable, "-m", "pytest", name, "-qs", "-m", "", "-p", "no:cacheprovider"]
        root = Path(__file__).parents[2]
        subprocess.run(command, cwd=root, env={**os.environ, "GO2_TEST_ALONE": "1"}, check=True)

    return run

"""What this computer must offer before any DDS traffic: the right library, and the named interface.

The standard library alone, since launch files call this under ROS's own Python.
"""

from __future__ import annotations

import fcntl
import socket
import struct
import sys
from importlib import metadata
from typing import NamedTuple

from go2_policy.errors import Go2Error, MissingExtraError

MAX_DOMAIN = 232  # Beyond it, DDS's port numbers pass 65535.
_GET_FLAGS, _GET_ADDRESS, _UP, _MULTICAST = 0x8913, 0x8915, 0x1, 0x1000  # From Linux's sockios.h and if.h.


class Interface(NamedTuple):
    name: str
    address: str
    multicast: bool

    @property
    def loopback(self) -> bool:
        return self.address.startswith("127.")


def cyclonedds_version() -> str:
    """The installed version, if it is one that is safe beside a Go2."""
    try:
        version = metadata.version("cyclonedds")
    except metadata.PackageNotFoundError:
        raise MissingExtraError("cyclonedds", "robot") from None
    if not version.startswith("0.10."):
        raise Go2Error(
            f"cyclonedds {version} is installed, but the robot runs 0.10, and 11.x crashes 0.10 peers: "
            "run `pip install 'cyclonedds>=0.10.2,<0.11'`"
        )
    return version


def _query(name: str, request: int) -> bytes:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        return fcntl.ioctl(probe, request, struct.pack("40s", name.encode()))


def _address(name: str) -> str:
    try:
        return socket.inet_ntoa(_query(name, _GET_ADDRESS)[20:24])
    except OSError:
        return ""


def find_interface(name: str) -> Interface:
    """The interface of this name, if it is up and has an IPv4 address."""
    if sys.platform != "linux":
        raise Go2Error("go2-stack speaks DDS on Linux only; `go2 sim` needs no DDS")
    addresses = {nic: _address(nic) for _, nic in socket.if_nameindex()}
    if name not in addresses:
        listing = ", ".join(f"{nic} ({address or 'no address'})" for nic, address in addresses.items())
        raise Go2Error(f"there is no network interface {name!r}; this computer has {listing}")
    (flags,) = struct.unpack_from("H", _query(name, _GET_FLAGS), 16)
    if not flags & _UP:
        raise Go2Error(f"interface {name} is down: run `sudo ip link set {name} up`")
    if not addresses[name]:
        raise Go2Error(
            f"interface {name} has no IPv4 address: for a Go2, run `sudo nmcli connection add type ethernet "
            f"ifname {name} con-name go2 ipv4.method manual ipv4.addresses 192.168.123.99/24`, or without "
            f"NetworkManager `sudo ip address add 192.168.123.99/24 dev {name}`"
        )
    return Interface(name, addresses[name], bool(flags & _MULTICAST))


def check_domain(domain: int) -> None:
    if not 0 <= domain <= MAX_DOMAIN:
        raise Go2Error(f"DDS domain {domain} does not exist: choose from 0 to {MAX_DOMAIN}")

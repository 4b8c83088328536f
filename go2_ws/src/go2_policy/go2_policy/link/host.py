"""What this computer must offer before any DDS traffic: the right library, and the named interface."""

from __future__ import annotations

import socket
from importlib import metadata
from typing import NamedTuple

import psutil

from go2_policy.errors import Go2Error, MissingExtraError

MAX_DOMAIN = 232  # Beyond it, DDS's port numbers pass 65535.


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


def find_interface(name: str) -> Interface:
    """The interface of this name, if it is up and has an IPv4 address."""
    stats, addresses = psutil.net_if_stats(), psutil.net_if_addrs()
    ipv4 = {
        nic: next((a.address for a in addresses.get(nic, []) if a.family == socket.AF_INET), "")
        for nic in sorted({*stats, *addresses})
    }
    if name not in ipv4:
        listing = ", ".join(f"{nic} ({address or 'no address'})" for nic, address in ipv4.items())
        raise Go2Error(f"there is no network interface {name!r}; this computer has {listing}")
    if name not in stats or not stats[name].isup:
        raise Go2Error(f"interface {name} is down: check its cable, and run `sudo ip link set {name} up`")
    if not ipv4[name]:
        raise Go2Error(
            f"interface {name} has no IPv4 address: for a Go2, "
            f"run `sudo ip address add 192.168.123.99/24 dev {name}`"
        )
    return Interface(name, ipv4[name], "multicast" in stats[name].flags.split(","))


def check_domain(domain: int) -> None:
    if not 0 <= domain <= MAX_DOMAIN:
        raise Go2Error(f"DDS domain {domain} does not exist: choose from 0 to {MAX_DOMAIN}")

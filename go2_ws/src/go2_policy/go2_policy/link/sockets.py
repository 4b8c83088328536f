"""Keeps a DDS library's sockets from hearing other networks.

Cyclone DDS receives on every interface, whichever one it was given. A computer on the lab's Wi-Fi could then
be discovered as if it were on the robot's cable, and write the state that the controller acts on.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import socket
import struct
from typing import Iterator

# From Linux's filter.h, bpf_common.h and socket.h.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_INTERFACE_INDEX, _WHOLE_PACKET = 0xFFFFF008, 0xFFFFFFFF
_SO_ATTACH_FILTER = 26


def _open_sockets() -> dict[str, int]:
    found = {}
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # It may have been closed.
            found[os.readlink(f"/proc/self/fd/{name}")] = int(name)
    return {target: fd for target, fd in found.items() if target.startswith("socket:")}


def _filter(udp: socket.socket, interface: str) -> None:
    """A packet filter needs no privilege on any kernel, as binding to a device does before Linux 5.7."""
    program = [
        (_LOAD, 0, 0, _INTERFACE_INDEX),
        (_JUMP_IF_EQUAL, 2, 0, socket.if_nametoindex(interface)),
        (_JUMP_IF_EQUAL, 1, 0, socket.if_nametoindex("lo")),
        (_RETURN, 0, 0, 0),
        (_RETURN, 0, 0, _WHOLE_PACKET),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    udp.setsockopt(
        socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(program), ctypes.addressof(code))
    )


@contextlib.contextmanager
def hearing_only(interface: str) -> Iterator[None]:
    """The UDP sockets that are opened in this block receive only from `interface` and from this machine."""
    before = _open_sockets()
    yield
    for target, fd in _open_sockets().items():
        if target in before:
            continue
        try:
            opened = socket.socket(fileno=os.dup(fd))
        except OSError:  # Its thread has closed it.
            continue
        with opened:
            if opened.type == socket.SOCK_DGRAM and opened.family in (socket.AF_INET, socket.AF_INET6):
                _filter(opened, interface)

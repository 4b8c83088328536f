"""Keeps ROS's own DDS on this machine."""

from __future__ import annotations

import os

_CYCLONE_ON_LOOPBACK = (
    '<CycloneDDS><Domain id="any"><General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>'
    "</Domain></CycloneDDS>"
)


def ros_on_loopback() -> dict[str, str]:
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "CYCLONEDDS_URI": _CYCLONE_ON_LOOPBACK}

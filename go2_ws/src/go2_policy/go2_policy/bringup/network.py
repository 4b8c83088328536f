"""Keeps ROS's own DDS on this machine."""

from __future__ import annotations

import os


def ros_on_loopback() -> dict[str, str]:
    """The environment variables that do it."""
    # A Cyclone configuration meant for the robot would name its interface.
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": "", "CYCLONEDDS_URI": ""}
    if os.environ.get("ROS_DISTRO") in ("foxy", "galactic", "humble"):
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables

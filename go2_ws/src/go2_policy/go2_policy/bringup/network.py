"""Where ROS's own DDS goes: on this machine only, and off the robot's domain where that cannot be shared."""

from __future__ import annotations

import os
import shlex
from typing import Any, Mapping

from go2_policy.errors import Go2Error
from go2_policy.link.host import MAX_DOMAIN
from go2_policy.resources import shipped

SPARE_DOMAIN = 42

_BEFORE_IRON = ("foxy", "galactic", "humble")
# Without multicast each process takes an index, and by default Cyclone has only about ten.
_ROOM = "<MaxAutoParticipantIndex>100</MaxAutoParticipantIndex>"
_CYCLONE_ON_LOOPBACK = (
    '<General><Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>'
    "<AllowMulticast>false</AllowMulticast></General>,<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    f'{_ROOM}<Peers><Peer address="127.0.0.1"/></Peers></Discovery>'
)
_FAST_DDS_ONLY = ("FAST", "ROS_DISCOVERY_SERVER", "SKIP_DEFAULT_XML_FILE")
# Each of these could name another interface, or a peer on one.
_WAYS_OUT = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)


def middleware() -> str:
    default = "rmw_cyclonedds_cpp" if os.environ.get("ROS_DISTRO") == "galactic" else "rmw_fastrtps_cpp"
    return os.environ.get("RMW_IMPLEMENTATION") or default


def ros_on_loopback() -> dict[str, str]:
    """The environment variables that keep a ROS process's discovery and transport on this machine."""
    if not middleware().startswith(("rmw_fastrtps", "rmw_cyclonedds")):
        raise Go2Error(
            f"only Fast DDS and Cyclone DDS can be kept on this machine, not {middleware()}: "
            "unset RMW_IMPLEMENTATION, or open the network with localhost_only:=false"
        )
    variables = {name: "" for name in _WAYS_OUT if name in os.environ}
    variables["SKIP_DEFAULT_XML_FILE"] = "1"  # Fast DDS reads one from the working folder.
    if os.environ.get("ROS_DISTRO") in _BEFORE_IRON:
        # There it confines the transport too, and Cyclone refuses an interface that is named twice.
        return {**variables, "ROS_LOCALHOST_ONLY": "1", "CYCLONEDDS_URI": f"<Discovery>{_ROOM}</Discovery>"}
    return {
        **variables,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # LOCALHOST adds a transport on every address.
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(shipped("config", "ros", "fastdds_loopback.xml")),
        "CYCLONEDDS_URI": _CYCLONE_ON_LOOPBACK,
    }


def _why_not_shared(settings: Mapping[str, Any]) -> str:
    if os.environ.get("ROS_DISTRO") == "foxy" and middleware().startswith("rmw_fastrtps"):
        return "Foxy's Fast DDS runs out of memory on the robot's DDS domain"
    # ROS and the link may share one copy of the library, which has one configuration for each domain.
    if (
        middleware().startswith("rmw_cyclonedds")
        and settings["localhost_only"]
        and settings["interface"] != "lo"
    ):
        return "ROS on Cyclone DDS cannot stay on this machine while it shares the robot's DDS domain"
    return ""


def ros_domain(settings: Mapping[str, Any]) -> int:
    """The user's ROS_DOMAIN_ID. Without one it is ROS's usual 0, or a spare where that cannot be used."""
    text = os.environ.get("ROS_DOMAIN_ID", "").strip()
    if text and not (text.isdecimal() and int(text) <= MAX_DOMAIN):
        raise Go2Error(f"ROS_DOMAIN_ID is {text!r:.60}: give a whole number from 0 to {MAX_DOMAIN}")
    domain, first, reason = int(text or 0), settings["dds_domain"], _why_not_shared(settings)
    robots = range(first, first + settings.get("robots", 1))
    if domain not in robots or not reason:
        return domain
    spare = robots.stop if SPARE_DOMAIN in robots else SPARE_DOMAIN
    if text:
        raise Go2Error(f"{reason}, {domain}: run `export ROS_DOMAIN_ID={spare}` in every terminal")
    return spare


def ros_environment(settings: Mapping[str, Any]) -> dict[str, str]:
    """What every ROS process of a stack runs under."""
    confined = ros_on_loopback() if settings["localhost_only"] else {}
    return {"ROS_DOMAIN_ID": str(ros_domain(settings)), **confined}


def terminal_advice(environment: Mapping[str, str]) -> str:
    """What another terminal must set to see a stack that runs under `environment`, if anything."""
    cyclone = middleware().startswith("rmw_cyclonedds")
    unread = _FAST_DDS_ONLY if cyclone else ("CYCLONEDDS_URI",)
    wanted = {name: value for name, value in environment.items() if not name.startswith((*unread, "GO2_"))}
    # Where these are unset, they need not be as ours: a plain Fast DDS process finds one on loopback.
    unset = {"ROS_DOMAIN_ID": "0", "ROS_LOCALHOST_ONLY": "", "CYCLONEDDS_URI": ""}
    if all((os.environ.get(name) or unset.get(name, value)) == value for name, value in wanted.items()):
        return ""
    if cyclone:
        wanted["RMW_IMPLEMENTATION"] = middleware()
    words = " ".join(f"{name}={shlex.quote(wanted[name])}" for name in wanted)
    return (
        f"to reach these nodes from another terminal or launch file, first run `export {words}`, "
        "and once `ros2 daemon stop`"
    )

"""The shipped rviz config, with its displays once for each robot of a launch."""

from __future__ import annotations

import copy
import hashlib
import os
from pathlib import Path
from typing import Any, Mapping

from go2_policy.files import read_yaml, write_atomic, yaml_bytes
from go2_policy.resources import shipped
from go2_policy.team.limits import under

WORLD = "world"
_PLUGINS = "rviz_default_plugins"


def _display_for(display: dict[str, Any], robot: str, prefix: str) -> dict[str, Any]:
    own = copy.deepcopy(display)
    own["Name"] = f"{robot} {own['Name']}".strip()
    topic = own.get("Topic") or own["Description Topic"]
    topic["Value"] = under(robot, topic["Value"])
    if "Description Topic" in own:
        own["TF Prefix"] = prefix.rstrip("/")  # rviz puts the slash back.
    return own


def _saved(config: dict[str, Any]) -> str:
    text, cache = yaml_bytes(config), os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(cache, "go2-stack", f"{hashlib.sha256(text).hexdigest()[:12]}.rviz")
    write_atomic(path, text)
    return str(path)


def _with_navigation(config: dict[str, Any]) -> dict[str, Any]:
    view = config["Visualization Manager"]
    for kind, topic, durability in (("Map", "map", "Transient Local"), ("Path", "plan", "Volatile")):
        source = {"Value": topic, "Depth": 1, "Durability Policy": durability}
        view["Displays"].append(
            {"Class": f"{_PLUGINS}/{kind}", "Name": kind, "Enabled": True, "Topic": source}
        )
    view["Tools"] += [{"Class": f"{_PLUGINS}/{tool}"} for tool in ("SetInitialPose", "SetGoal")]
    view["Views"]["Current"].update(Distance=8, Pitch=1.1)
    return config


def rviz_options(prefixes: Mapping[str, str], navigating: bool) -> tuple[str, ...]:
    """For robots with these names and frame prefixes."""
    path, first = str(shipped("config", "ros", "go2.rviz")), next(iter(prefixes.values()))
    if navigating:
        return "-d", _saved(_with_navigation(read_yaml(path))), "-f", "map"
    if first:
        config = read_yaml(path)
        view, displays = config["Visualization Manager"], []
        for display in view["Displays"]:
            per_robot = "Topic" in display or "Description Topic" in display
            displays += (
                [_display_for(display, *robot) for robot in prefixes.items()] if per_robot else [display]
            )
        view["Displays"] = displays
        view["Views"]["Current"]["Target Frame"] = first + view["Views"]["Current"]["Target Frame"]
        path = _saved(config)
    return "-d", path, "-f", WORLD if len(prefixes) > 1 else f"{first}odom"

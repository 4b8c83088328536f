"""Reads a ROS parameter file as launch settings.

It may set any launch argument but `namespace`. A value reaches every node that takes it, whichever of our
nodes it is written under.
"""

from __future__ import annotations

import difflib
import os
from typing import Any, Sequence

from go2_policy.bringup.settings import (
    LIDAR_NODE,
    POLICY_NODE,
    SETTINGS,
    SIM_NODE,
    TEAM_NODE,
    VIEW_NODE,
)
from go2_policy.errors import Go2Error, known
from go2_policy.files import read_yaml
from go2_policy.team.limits import under

_OURS = ("*", "**", POLICY_NODE, SIM_NODE, TEAM_NODE, VIEW_NODE, LIDAR_NODE, "guard")
_MISSPELT = 0.9  # How alike two names must be. slam_node and team_node are 0.78.


def _sections(tree: Any, heading: str = "") -> list[tuple[str, Any]]:
    """Each `ros__parameters` with its node's full name. Namespaces may be nested keys."""
    if not isinstance(tree, dict):
        raise Go2Error(f"{heading[1:]} is not under a node: put it below `/**:` and `ros__parameters:`")
    found = []
    for key, branch in tree.items():
        if key == "ros__parameters":
            found.append((heading, branch or {}))
        else:
            found += _sections(branch, f"{heading}/{str(key).strip('/')}")
    return found


def _is_for(heading: str, namespace: str) -> bool:
    scope, _, node = heading.rpartition("/")
    return node in _OURS and scope.strip("/") == namespace.strip("/")


def _applies(heading: str, namespace: str) -> bool:
    return any(_is_for(heading, scope) for scope in ("", "*", "**", namespace))


def _check_headings(headings: Sequence[str], namespace: str, robots: Sequence[str]) -> None:
    """Other programs' sections are passed over, but none that was meant for us."""
    for heading in headings:
        if any(_is_for(heading, under(namespace, robot)) for robot in robots if robot):
            raise Go2Error(f"{heading} is for one robot, but a launch's robots are alike: head it `/**:`")
    if headings and not any(_applies(heading, namespace) for heading in headings):
        if "/controller_server" in headings:
            raise Go2Error("this is Nav2's file: give it to navigation.launch.py as nav2_params_file")
        raise Go2Error(f"nothing in it is for these nodes: head it `/**:` or `{POLICY_NODE}:`")
    for node in (heading.rpartition("/")[2] for heading in headings):
        if node not in _OURS and (close := difflib.get_close_matches(node, _OURS, 1, _MISSPELT)):
            raise Go2Error(f"no node is called {node}; did you mean {close[0]!r}?")


def read_params_file(path: str, namespace: str, robots: Sequence[str] = ()) -> dict[str, Any]:
    """The file's settings. Each reaches every node that takes it, so that the nodes cannot disagree."""
    tree = read_yaml(os.path.expanduser(path))
    settings = {name: setting for name, setting in SETTINGS.items() if setting.targets}
    for_all: dict[str, Any] = {}
    for_one: dict[str, Any] = {}
    try:
        sections = _sections(tree)
        _check_headings([heading for heading, _ in sections], namespace, robots)
        for heading, section in (each for each in sections if _applies(each[0], namespace)):
            if not isinstance(section, dict):
                raise Go2Error(f"{heading}: ros__parameters must hold `name: value` lines")
            values = for_all if heading.endswith("*") else for_one
            for name, text in section.items():
                if known("parameter", name, settings) in ("namespace", "params_file"):
                    raise Go2Error(f"give {name} as a launch argument")
                value = settings[name].parse(text)
                if values.setdefault(name, value) != value and values is for_one:
                    raise Go2Error(f"{name} has two values, and every node takes the same: keep one")
                values[name] = value
    except Go2Error as error:
        raise Go2Error(f"{path}: {error}") from None
    return {**for_all, **for_one}  # As in ROS, a node's own section outranks a wildcard's.

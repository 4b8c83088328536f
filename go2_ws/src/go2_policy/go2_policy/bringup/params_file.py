"""Reads a ROS parameter file as launch settings."""

from __future__ import annotations

import os
from typing import Any, Sequence

from go2_policy.bringup.settings import (
    LIDAR_NODE,
    POLICY_NODE,
    SIM_NODE,
    TEAM_NODE,
    VIEW_NODE,
    launch_arguments,
)
from go2_policy.errors import Go2Error, known
from go2_policy.files import read_yaml
from go2_policy.team.limits import under

_OURS = ("*", "**", POLICY_NODE, SIM_NODE, TEAM_NODE, VIEW_NODE, LIDAR_NODE, "guard")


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


def read_params_file(path: str, target: str, namespace: str, robots: Sequence[str] = ()) -> dict[str, Any]:
    """The file's settings. Each reaches every node that takes it, so that the nodes cannot disagree."""
    tree = read_yaml(os.path.expanduser(path))
    # One file serves both launches, so each passes over the other's settings.
    settings, wanted = {**launch_arguments("sim"), **launch_arguments("robot")}, launch_arguments(target)
    values = {}
    try:
        sections = [section for section in _sections(tree) if _applies(section[0], namespace)]
        for heading, _ in _sections(tree):
            if any(_is_for(heading, under(namespace, robot)) for robot in robots if robot):
                raise Go2Error(f"{heading} is for one robot, but a launch's robots are alike: head it `/**:`")
        if tree and not sections:
            raise Go2Error(f"nothing in it is for these nodes: head it `/**:` or `{POLICY_NODE}:`")
        # As in ROS, a node's own section outranks a wildcard's.
        for heading, section in sorted(sections, key=lambda section: not section[0].endswith("*")):
            if not isinstance(section, dict):
                raise Go2Error(f"{heading}: ros__parameters must hold `name: value` lines")
            for name, value in section.items():
                if known("parameter", name, settings) in ("namespace", "params_file"):
                    raise Go2Error(f"give {name} as a launch argument")
                values[name] = settings[name].parse(value)
    except Go2Error as error:
        raise Go2Error(f"{path}: {error}") from None
    return {name: value for name, value in values.items() if name in wanted}

"""Which processes a launch starts, with which parameters."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Mapping

from go2_policy.bringup.network import ros_environment
from go2_policy.bringup.params_file import read_params_file
from go2_policy.bringup.rviz import rviz_options
from go2_policy.bringup.settings import (
    LIDAR_NODE,
    POLICY_NODE,
    SETTINGS,
    SIM_NODE,
    TEAM_NODE,
    VIEW_NODE,
    check_controller,
    further_policies,
    launch_arguments,
    node_parameters,
)
from go2_policy.errors import Go2Error, known
from go2_policy.files import read_yaml
from go2_policy.link.host import MAX_DOMAIN
from go2_policy.recording.paths import new_log_path
from go2_policy.resources import find_bundle
from go2_policy.robot.urdf import urdf
from go2_policy.team.limits import robot_names, under


@dataclass(frozen=True)
class Process:
    """One executable of a ROS package. The launch goes on without one that is not `essential`.

    Attributes:
        robot: Whose it is, where there are several.
    """

    package: str
    executable: str
    parameters: dict[str, Any] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    essential: bool = True
    robot: str = ""

    @property
    def name(self) -> str:
        return under(self.robot, self.executable)

    def arguments(self) -> list[str]:
        """Parameters go as JSON, which is YAML that keeps a path such as `001` text."""
        pairs = [
            f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in self.parameters.items()
        ]
        return [*self.options, "--ros-args", *(word for pair in pairs for word in ("-p", pair))]

    def ends_launch(self, status: int) -> bool:
        """Whether the rest stop too. A crashed controller leaves the guard damping the robot, and a crashed
        guard leaves the controller to lay it down, so neither crash stops the other."""
        return self.essential and (status in (0, 2) or self.executable == SIM_NODE)


@dataclass(frozen=True)
class Plan:
    settings: dict[str, Any]
    processes: list[Process]
    environment: dict[str, str]

    @property
    def namespace(self) -> str:
        return self.settings["namespace"].rstrip("/")

    def namespace_of(self, robot: str) -> str:
        return under(self.namespace, robot)

    @property
    def stop_timeout_s(self) -> int:
        """How long a process gets to end. Lying down takes some seconds, which lockstep may stretch."""
        return 120 if self.settings["lockstep"] else 15


def find_executable(package: str, executable: str) -> Path | None:
    """Where `ros2 run` would find it."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    paths = (Path(prefix, "lib", package, executable) for prefix in prefixes)
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def _reads_the_map(policy: str) -> bool:
    """Without pip's packages, so a bundle that will not load is left for the controller to refuse."""
    try:
        return "height_scan" in read_yaml(find_bundle(policy) / "policy.yaml")["sources"]
    except (Go2Error, KeyError, TypeError):
        return False


def resolve(target: str, arguments: Mapping[str, str]) -> dict[str, Any]:
    """Every setting's value: from its argument, else from the parameter file, else its default."""
    accepted = launch_arguments(target)
    given = {
        name: accepted[known("launch argument", name, accepted)].parse(text)
        for name, text in arguments.items()
    }
    if given.get("params_file"):
        source = given["params_file"], target, given.get("namespace", "")
        count = given.get("robots") or read_params_file(*source).get("robots", 1)
        given = {**read_params_file(*source, robot_names(count)), **given}
    values = {name: given.get(name, setting.default_for(target)) for name, setting in SETTINGS.items()}
    # Off loopback the controller could meet a real robot before the simulator notices one.
    values["on_robot"] = target == "robot" or values["interface"] != "lo"
    if values["on_robot"] or values["shadow"]:
        values["autostart"] = given.get("autostart", False)
        values["view_drives"] = given.get("view_drives", False)
    if target == "robot" and values["use_sim_time"]:
        raise Go2Error("the robot publishes no /clock: leave use_sim_time out")
    if values["dds_domain"] + values["robots"] - 1 > MAX_DOMAIN:
        raise Go2Error(
            f"each robot takes the next DDS domain, and the last is {MAX_DOMAIN}: lower dds_domain"
        )
    seeing = [policy for policy in (values["policy"], *further_policies(values)) if _reads_the_map(policy)]
    if seeing and given.get("lidar") is False:
        raise Go2Error(f"the policy {seeing[0]} reads the lidar's map: leave out lidar:=false")
    values["lidar"] = given.get("lidar", bool(seeing or values["lidar_mount"]))
    values["publish_world_tf"] = values["rviz"] and values["robots"] > 1
    values["publish_clock"] = values["use_sim_time"]
    check_controller(values)
    return values


def _one_robot(values: dict[str, Any], name: str, index: int) -> dict[str, Any]:
    """The settings of one robot of several."""
    own = {"dds_domain": values["dds_domain"] + index, "frame_prefix": f"{values['frame_prefix']}{name}/"}
    if values["record"]:
        path = new_log_path(values["record"])
        own["record"] = str(new_log_path(path.with_name(f"{path.stem}-{name}{path.suffix}")))
    return {**values, **own}


def _node(package: str, executable: str, values: dict[str, Any], **options: Any) -> Process:
    return Process(
        package, executable, {name: values[name] for name in node_parameters(executable)}, **options
    )


def _displays(values: dict[str, Any], robot: str) -> list[Process]:
    clock, processes = {"use_sim_time": values["use_sim_time"]}, []
    if not values["publish_link_tf"]:
        parameters = {
            **clock,
            "robot_description": urdf(meshes=values["localhost_only"]),
            "publish_frequency": 100.0,
        }
        processes.append(Process("robot_state_publisher", "robot_state_publisher", parameters))
    if not values["headless"]:
        processes.append(_node("go2_sim_bridge", VIEW_NODE, values))
    return [replace(process, essential=False, robot=robot) for process in processes]


def _rviz(robots: dict[str, dict[str, Any]], use_sim_time: bool) -> Process:
    if not find_executable("rviz2", "rviz2"):
        raise Go2Error("rviz2 is not installed: install ROS 2's rviz2 package, or leave rviz out")
    options = rviz_options({name: own["frame_prefix"] for name, own in robots.items()})
    return Process("rviz2", "rviz2", {"use_sim_time": use_sim_time}, options, essential=False)


def _stack(values: dict[str, Any], robot: str) -> list[Process]:
    options = [f"--interface={values['interface']}", f"--domain={values['dds_domain']}"]
    options += [f"--limits={os.path.expanduser(values['limits_file'])}"] if values["limits_file"] else []
    options += ["--lockstep"] if values["lockstep"] else []
    guard = Process("go2_policy", "guard", options=tuple(options), robot=robot)
    nodes = (POLICY_NODE, LIDAR_NODE) if values["lidar"] else (POLICY_NODE,)
    stack = [_node("go2_policy", node, values, robot=robot) for node in nodes]
    return [guard, *stack] if values["guard"] and not values["shadow"] else stack


def make_plan(target: str, arguments: Mapping[str, str]) -> Plan:
    """The launch of `target`, sim or robot. Whatever is wrong with `arguments` raises here."""
    values = resolve(target, arguments)
    names = robot_names(values["robots"])
    # Foxy's and Galactic's cannot prefix frames.
    if find_executable("robot_state_publisher", "robot_state_publisher"):
        values["publish_link_tf"] = bool(values["frame_prefix"] or names[0])
    robots = {name: _one_robot(values, name, index) if name else values for index, name in enumerate(names)}
    processes = _displays(robots[names[0]], names[0])
    if values["rviz"]:
        processes.append(_rviz(robots, values["use_sim_time"]))
    if target == "sim":
        processes.append(_node("go2_sim_bridge", SIM_NODE, values))
    for name, own in robots.items():
        processes += _stack(own, name)
    if len(names) > 1 or values["landmarks"]:
        processes.append(_node("go2_policy", TEAM_NODE, values))
    return Plan(values, processes, ros_environment(values))

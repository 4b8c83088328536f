"""Which processes a launch starts, with which parameters."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any, Mapping

from go2_policy.bringup.executable import Process, find_executable
from go2_policy.bringup.nav2 import nav2_processes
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
    as_text,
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


def _reads_the_map(policy: str) -> bool:
    """Without pip's packages: it cannot ask a `Source`, and the controller must refuse a bad bundle."""
    try:
        return "height_scan" in read_yaml(find_bundle(policy) / "policy.yaml")["sources"]
    except (Go2Error, KeyError, TypeError):
        return False


def _given(target: str, arguments: Mapping[str, str]) -> dict[str, Any]:
    """The settings of the arguments, and below them those of the parameter file."""
    accepted = launch_arguments(target)
    given = {
        name: accepted[known("launch argument", name, accepted)].parse(text)
        for name, text in arguments.items()
    }
    if not given.get("params_file"):
        return given
    source = given["params_file"], given.get("namespace", "")
    count = given.get("robots") or read_params_file(*source).get("robots", 1)
    return {**read_params_file(*source, robot_names(count)), **given}


def resolve(target: str, arguments: Mapping[str, str]) -> dict[str, Any]:
    """Every setting of sim or robot: from its argument, else from the parameter file, else its default."""
    return _completed(target, _given(target, arguments))


def _completed(target: str, given: Mapping[str, Any]) -> dict[str, Any]:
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
    values["lidar"] = given.get("lidar", bool(seeing or values["lidar_mount"] or values["range_sensors"]))
    if not (values["built_in_lidar"] or values["range_sensors"]):
        raise Go2Error("built_in_lidar:=false leaves nothing to map: name a topic in range_sensors")
    values["publish_world_tf"] = values["rviz"] and values["robots"] > 1
    values["publish_clock"] = values["use_sim_time"]
    check_controller(values)
    return values


def _refuse_unused(given: Mapping[str, Any], values: Mapping[str, Any], target: str, stack: str) -> None:
    """Refuse a setting that nothing in this launch would read, unless it is at its default.

    A simulation takes `require_` and `allow_` settings: it already permits whatever they can waive.
    """
    others = [name for name, setting in SETTINGS.items() if target not in setting.targets]
    simulated = [name for name in launch_arguments("sim") if "robot" not in SETTINGS[name].targets]
    alone = values["robots"] == 1 and not values["landmarks"]
    for unused, names, reason in (
        (True, others, f"in {target}.launch.py: take it out of {values['params_file']}"),
        (stack == "robot", simulated, "on a real robot: leave it out, or leave interface out to simulate"),
        (values["headless"], ("view_port", "view_drives"), "without the view: add headless:=false"),
        (values["shadow"], ("autostart", "sport_api"), "in a shadow, which moves nothing: set it to false"),
        (not values["lidar"], ("lidar_mount", "range_sensors"), "with lidar:=false: leave one of them out"),
        (not values["built_in_lidar"], ("lidar_mount",), "with built_in_lidar:=false: leave one of them out"),
        (alone, ("team", "pose_topic", "pose_timeout"), "without a team: add robots:=N or landmarks"),
        (stack == "robot" and values["allow_unchecked"], ("dynamics",), "with allow_unchecked: choose one"),
    ):
        for name in names if unused else ():
            if name in given and given[name] != SETTINGS[name].default:
                raise Go2Error(f"{name}:={as_text(given[name])} has no effect {reason}")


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


def _rviz(robots: dict[str, dict[str, Any]], use_sim_time: bool, navigating: bool) -> Process:
    if not find_executable("rviz2", "rviz2"):
        raise Go2Error("rviz2 is not installed: install ROS 2's rviz2 package, or leave rviz out")
    options = rviz_options({name: own["frame_prefix"] for name, own in robots.items()}, navigating)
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
    """The launch of `target`, one of TARGETS. Whatever is wrong with `arguments` raises here."""
    given, navigating = _given(target, arguments), target == "navigation"
    stack = ("robot" if given.get("interface") else "sim") if navigating else target
    if navigating and given.pop("lidar", True) is False:
        raise Go2Error(f"Nav2 needs the lidar: take `lidar: false` out of {given['params_file']}")
    values = _completed(stack, {**given, "lidar": True} if navigating else given)
    _refuse_unused(given, values, target, stack)
    names = robot_names(values["robots"])
    # Foxy's and Galactic's cannot prefix frames.
    if find_executable("robot_state_publisher", "robot_state_publisher"):
        values["publish_link_tf"] = bool(values["frame_prefix"] or names[0])
    robots = {name: _one_robot(values, name, index) if name else values for index, name in enumerate(names)}
    processes = _displays(robots[names[0]], names[0])
    if values["rviz"]:
        processes.append(_rviz(robots, values["use_sim_time"], navigating))
    if stack == "sim":
        processes.append(_node("go2_sim_bridge", SIM_NODE, values))
    for name, own in robots.items():
        processes += _stack(own, name)
    if len(names) > 1 or values["landmarks"]:
        processes.append(_node("go2_policy", TEAM_NODE, values))
    if navigating:
        processes += nav2_processes(values)
    return Plan(values, processes, ros_environment(values))

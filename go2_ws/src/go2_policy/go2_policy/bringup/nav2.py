"""Nav2's servers, with slam_toolbox or AMCL, as processes of a launch.

They are started here and not through nav2_bringup, whose list of servers changes with each release.
"""

from __future__ import annotations

import os
from typing import Any, Mapping

from go2_policy.bringup.executable import Process, find_executable
from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_policy.resources import shipped

# Packages and executables, in the order in which they are activated. A node is named as its executable.
_SERVERS = (
    ("nav2_controller", "controller_server"),
    ("nav2_planner", "planner_server"),
    ("nav2_behaviors", "behavior_server"),
    ("nav2_bt_navigator", "bt_navigator"),
    ("nav2_waypoint_follower", "waypoint_follower"),
)


def _file_with(key: str, name: str, path: str, kind: str) -> str:
    path = os.path.abspath(os.path.expanduser(path))
    if key not in read_yaml(path):
        raise Go2Error(f"{name} {path} has no `{key}`: give {kind}")
    return path


def _require_installed(processes: list[Process], distribution: str) -> None:
    missing = [each.package for each in processes if not find_executable(each.package, each.executable)]
    packages = dict.fromkeys("navigation2" if name.startswith("nav2") else "slam-toolbox" for name in missing)
    if packages:
        debs = " ".join(f"ros-{distribution}-{package}" for package in packages)
        raise Go2Error(
            f"{'Nav2' if 'navigation2' in packages else 'slam_toolbox'} is not installed: "
            f"with a system ROS 2, run `sudo apt install {debs}`, and source its setup.bash"
        )


def nav2_processes(settings: Mapping[str, Any]) -> list[Process]:
    """None is essential: if one dies, cmd_vel lapses and the robot stays on its feet."""
    distribution = os.environ.get("ROS_DISTRO") or "jazzy"
    if distribution in ("foxy", "galactic"):
        raise Go2Error(f"Nav2 on {distribution} has no MPPI controller: navigate from ROS 2 Humble or newer")
    ours = str(shipped("config", "ros", "nav2.yaml"))
    given = settings["nav2_params_file"] or ours
    path = _file_with("controller_server", "nav2_params_file", given, f"a changed copy of {ours}")

    def node(package: str, executable: str, *remap: str, **parameters: Any) -> Process:
        parameters["use_sim_time"] = settings["use_sim_time"]
        options = ("--ros-args", *remap, "--params-file", path)
        return Process(package, executable, parameters, options, essential=False)

    if settings["map"]:
        saved = _file_with("image", "map", settings["map"], "the YAML file that map_saver_cli wrote")
        processes = [node("nav2_map_server", "map_server", yaml_filename=saved), node("nav2_amcl", "amcl")]
        managed = ["map_server", "amcl"]
    else:
        processes = [node("slam_toolbox", "async_slam_toolbox_node", use_lifecycle_manager=True)]
        managed = [] if distribution in ("humble", "iron") else ["slam_toolbox"]  # There it has no lifecycle.
    processes += [node(*server) for server in _SERVERS]
    managed += [executable for _, executable in _SERVERS]
    name = ("-r", "__node:=lifecycle_manager_navigation")  # Nav2's rviz panel looks for this.
    processes.append(
        node("nav2_lifecycle_manager", "lifecycle_manager", *name, autostart=True, node_names=managed)
    )
    _require_installed(processes, distribution)
    return processes

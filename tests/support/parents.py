"""Other people's launch files and packages, for ours to stand beside."""

from go2_policy.bringup.settings import SETTINGS, as_text
from go2_policy.resources import shipped

# Every name of ours, at a value that would show if it were read.
EVERY_NAME = {
    name: as_text(not setting.default) if isinstance(setting.default, bool) else "5"
    for name, setting in SETTINGS.items()
}

NAV2 = {
    "nav2_controller": "controller_server",
    "nav2_planner": "planner_server",
    "nav2_behaviors": "behavior_server",
    "nav2_bt_navigator": "bt_navigator",
    "nav2_waypoint_follower": "waypoint_follower",
    "nav2_lifecycle_manager": "lifecycle_manager",
    "nav2_map_server": "map_server",
    "nav2_amcl": "amcl",
}

_FILE = """
import json, os
from launch import LaunchDescription
from launch.actions import (DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction,
                            SetEnvironmentVariable, SetLaunchConfiguration)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration as value
from launch_ros.actions import PushRosNamespace, SetParameter

EVERY_NAME, OURS, THEIRS = {names!r}, {ours!r}, {theirs!r}
ROBOT = PythonLaunchDescriptionSource(OURS["robot"])

def include(path, **arguments):
    return IncludeLaunchDescription(PythonLaunchDescriptionSource(path), launch_arguments=arguments.items())

def show(context):
    seen = dict(configurations=context.launch_configurations, environment=dict(os.environ))
    print("shown", json.dumps(seen), flush=True)

SHOW = OpaqueFunction(function=show)

def generate_launch_description():
    return LaunchDescription([{actions}])
"""


def write_parent(folder, actions):
    """A launch file with these actions. THEIRS is one that declares every name of ours."""
    ours = {target: str(shipped("launch", f"{target}.launch.py")) for target in ("sim", "robot")}
    theirs, parent = folder / "theirs.launch.py", folder / "parent.launch.py"
    declarations = "DeclareLaunchArgument(name, default_value=text) for name, text in EVERY_NAME.items()"
    for path, text in ((theirs, declarations), (parent, actions)):
        path.write_text(_FILE.format(names=EVERY_NAME, ours=ours, theirs=str(theirs), actions=text))
    return parent


def install(prefix, package, *executables, script=""):
    """A ROS package whose executables are this shell script."""
    for folder in (prefix / "share/ament_index/resource_index/packages", prefix / "lib" / package):
        folder.mkdir(parents=True, exist_ok=True)
    (prefix / "share/ament_index/resource_index/packages" / package).touch()
    for name in executables:
        (prefix / "lib" / package / name).write_text(f"#!/bin/sh\n{script}\n")
        (prefix / "lib" / package / name).chmod(0o755)

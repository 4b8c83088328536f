"""The package's executables. Each imports late, so that a missing package is one line too."""

from __future__ import annotations

import importlib.util
import sys

from go2_policy.bringup.processes import not_sourced
from go2_policy.errors import report_errors
from go2_policy.helper import end_with_parent


def run_node(module: str) -> int:
    """Call `module.run()`, and give the exit status."""

    def run() -> int:
        for package in ("rclpy", "go2_msgs"):
            if importlib.util.find_spec(package) is None:
                raise not_sourced(package)
        return importlib.import_module(module).run() or 0

    return report_errors(run)


def policy_node() -> int:
    return run_node("go2_policy.nodes.policy_node")


def lidar_node() -> int:
    return run_node("go2_policy.nodes.lidar_node")


def team_node() -> int:
    return run_node("go2_policy.nodes.team_node")


def guard() -> int:
    """`go2 guard`, which has no ROS in it, under a name that a launch can start."""
    words = [*sys.argv[1:], "--ros-args"]
    end_with_parent()  # It ignores a closed terminal, and would outlive its launch.
    options = words[: words.index("--ros-args")]
    return report_errors(lambda: importlib.import_module("go2_policy.cli.guard").main(options))

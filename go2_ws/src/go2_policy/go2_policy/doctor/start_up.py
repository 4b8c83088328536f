"""Takes the steps that `policy_node` takes as it starts, and reports the one that fails."""

from __future__ import annotations

import contextlib
import importlib.util
import os

from go2_policy.bringup.network import middleware
from go2_policy.bringup.processes import not_sourced
from go2_policy.bundle.controller import Controller
from go2_policy.doctor.findings import Finding
from go2_policy.errors import Go2Error


def try_policy(policy: str) -> Finding:
    """Loading replays the bundle's recorded vectors through this computer's onnxruntime."""
    try:
        Controller.load(policy)
    except Go2Error as error:
        return Finding("policy", f"{policy} does not run here").fail_if(True, str(error))
    return Finding("policy", f"{policy} gives the actions that it gave in training")


def start_ros(started: contextlib.ExitStack, interface: str, domain: int) -> Finding:
    """Leaves a node running in `started`. It offers no topic or service that moves the robot."""
    for package in ("rclpy", "go2_msgs"):
        if importlib.util.find_spec(package) is None:
            return Finding("ROS", "absent: the guard can run here, but not a launch").warn_if(
                True, str(not_sourced(package))
            )
    try:
        from go2_policy.nodes.policy_node import start_node

        argv = ["doctor", "--ros-args", "-p", f"interface:='{interface}'", "-p", f"dds_domain:={domain}"]
        started.enter_context(start_node("doctor", argv))
    except (Go2Error, ImportError, RuntimeError) as error:  # rclpy's errors are RuntimeErrors.
        return Finding("ROS", "a node cannot start").fail_if(True, " ".join(str(error).split()))
    name = os.environ.get("ROS_DISTRO", "ROS 2")
    return Finding("ROS", f"{name} with {middleware()}, on domain {os.environ['ROS_DOMAIN_ID']}")

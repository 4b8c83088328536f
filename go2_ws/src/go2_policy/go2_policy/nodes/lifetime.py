"""A node's start-up and parameters."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any, Iterator, Sequence

import rclpy
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from go2_policy.bringup.network import ros_environment, ros_on_loopback, terminal_advice
from go2_policy.bringup.settings import Setting, node_parameters, typed_settings
from go2_policy.errors import Go2Error
from go2_policy.link.sockets import hearing_only


def _choose_network(argv: Sequence[str], beside_link: bool) -> bool:
    """Set the variables that ROS reads as it starts, and say whether it is to stay on this machine."""
    typed = typed_settings(argv)
    if beside_link:
        environment = ros_environment(typed)
    else:
        environment = ros_on_loopback() if typed["localhost_only"] else {}
    if advice := terminal_advice(environment):
        print(advice, file=sys.stderr)
    os.environ.update(environment)
    return typed["localhost_only"]


@contextlib.contextmanager
def ros_node(
    name: str, namespace: str = "", argv: Sequence[str] = (), beside_link: bool = False
) -> Iterator[Node]:
    """A node in a context of its own, which rclpy's Ctrl-C handler leaves running.

    An executable gives its `argv`, and stays on this machine unless that says otherwise. A node
    `beside_link` shares its process with the link to the robot, which decides its domain.
    """
    confined, context = bool(argv) and _choose_network(argv, beside_link), rclpy.Context()
    with contextlib.ExitStack() as cleanup:
        with hearing_only("lo") if confined else contextlib.nullcontext():
            rclpy.init(args=list(argv), context=context)
            cleanup.callback(context.shutdown)
            node = Node(name, context=context, namespace=namespace)
            cleanup.callback(node.destroy_node)
        yield node


def _descriptor(setting: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=setting.description, read_only=not setting.live)
    low, high = setting.span
    if type(setting.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    elif type(setting.default) is float:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif setting.choices:
        descriptor.additional_constraints = f"one of {', '.join(setting.choices)}"
    return descriptor


def declare_settings(node: Node, role: str, target: str) -> dict[str, Any]:
    """The checked values of `role`'s parameters, which default as in the launch of `target`."""
    values = {}
    for name, setting in node_parameters(role).items():
        if not node.has_parameter(name):  # rclpy declares use_sim_time.
            try:
                node.declare_parameter(name, setting.default_for(target), _descriptor(setting))
            except ParameterException as error:
                raise Go2Error(f"parameter {name}: {error.args[0]}") from None
        values[name] = setting.parse(node.get_parameter(name).value)
    if values["localhost_only"] != typed_settings(sys.argv)["localhost_only"]:
        raise Go2Error(
            "ROS has started before a node reads its parameter file: give `-p localhost_only:=VALUE`"
        )
    return values


def executor_for(node: Node) -> SingleThreadedExecutor:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    return executor

"""Two stacks on one machine never answer to one set of ROS names.

A claim is an abstract Unix socket. It reaches as far as loopback does, and always ends with its process.
"""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import secrets
import socket
from typing import Iterator

from go2_policy.bringup.plan import Plan
from go2_policy.errors import Go2Error
from go2_policy.team.limits import robot_names

LAUNCH_ID = "GO2_LAUNCH_ID"
"""The variable by which a launch's processes know each other."""


def names_taken(namespace: str, where: str = "") -> str:
    return (
        f"another go2 stack{where} already answers to the ROS names under /{namespace.strip('/')}: "
        "end it, or keep the two apart by giving this one its own namespace:=NAME or ROS_DOMAIN_ID"
    )


def _claim(refusal: str, *key: object) -> socket.socket:
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0go2-stack-{hashlib.sha256(repr(key).encode()).hexdigest()}")
    except OSError as error:
        claim.close()
        if error.errno == errno.EADDRINUSE:
            raise Go2Error(refusal) from None
        raise
    return claim


def _names(holder: str, domain: str, namespace: str) -> socket.socket:
    return _claim(names_taken(namespace), holder, int(domain), namespace.strip("/"))


def robot_claim(interface: str, domain: int) -> socket.socket:
    refusal = (
        f"another launch controls the robot on DDS domain {domain} on {interface}: "
        "end it, or give a second simulation its own dds_domain:=NUMBER"
    )
    return _claim(refusal, "robot", interface, domain)


@contextlib.contextmanager
def launch_claims(plan: Plan) -> Iterator[dict[str, str]]:
    """Hold the plan's names for as long as its terminal and view live. Yields its processes' environment."""
    if LAUNCH_ID in os.environ:  # `go2 launch` holds them, and has started `ros2 launch`.
        yield plan.environment
        return
    settings, domain = plan.settings, plan.environment["ROS_DOMAIN_ID"]
    robots = robot_names(settings["robots"])
    with contextlib.ExitStack() as held:
        for namespace in {plan.namespace, *map(plan.namespace_of, robots)}:
            held.enter_context(_names("launch", domain, namespace))
            _names("node", domain, namespace).close()  # It may outlive a killed launch, lying its robot down.
        if settings["publish_clock"]:
            refusal = "another simulation publishes /clock: give this one use_sim_time:=false"
            held.enter_context(_claim(refusal, "clock", int(domain)))
        first, interface = settings["dds_domain"], settings["interface"]
        for number in () if settings["shadow"] else range(first, first + len(robots)):
            held.enter_context(robot_claim(interface, number))
        yield {**plan.environment, LAUNCH_ID: secrets.token_hex(8)}


@contextlib.contextmanager
def node_claims(namespace: str) -> Iterator[None]:
    """Hold a controller's names. One that was started by hand is its own launch."""
    with contextlib.ExitStack() as held:
        for holder in ("node",) if LAUNCH_ID in os.environ else ("launch", "node"):
            held.enter_context(_names(holder, os.environ["ROS_DOMAIN_ID"], namespace))
        yield

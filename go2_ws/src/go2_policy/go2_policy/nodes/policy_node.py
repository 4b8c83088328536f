"""`policy_node`: the control loop in the main thread, and ROS in others."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, ContextManager, Sequence

from rclpy.node import Node

from go2_policy.bringup.claims import node_claims
from go2_policy.bringup.network import ros_domain
from go2_policy.bringup.preflight import load_controller
from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.settings import POLICY_NODE
from go2_policy.link.dds import DdsLink
from go2_policy.nodes.health import STATUS_PERIOD_S, HealthPublisher
from go2_policy.nodes.identity import take_names
from go2_policy.nodes.lifetime import declare_settings, ros_node
from go2_policy.nodes.messages import PERIOD_S
from go2_policy.nodes.motions import MotionServer
from go2_policy.nodes.operator import OperatorInputs
from go2_policy.nodes.sensors import SensorPublisher
from go2_policy.nodes.serving import periodically, serving
from go2_policy.realtime import HELPER_PRIORITY, raise_priority
from go2_policy.recording.recorder import Recorder
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor


def start_node(name: str, argv: Sequence[str]) -> ContextManager[Node]:
    """`go2 doctor` starts its own here too."""
    return ros_node(name, argv=argv, beside_link=True)


def _make_runner(node: Node, settings: dict[str, Any]) -> tuple[Runner, DdsLink]:
    bundle, limits, options = load_controller(settings)
    for warning in options.check_warnings(bundle, limits):
        node.get_logger().warning(f"go2 check warned: {warning}")
    interface, domain = settings["interface"], settings["dds_domain"]
    link = DdsLink(interface, domain, settings["lockstep"])
    core = Supervisor(link, bundle, limits, options)
    return Runner(core, where=f"DDS domain {domain} on {interface}"), link


def run() -> int:
    # First, so that ROS's and DDS's threads inherit it: the loop waits on their packets, locks and GIL.
    raise_priority(HELPER_PRIORITY)
    with start_node(POLICY_NODE, sys.argv) as node, node_claims(node.get_namespace()):
        settings = declare_settings(node, POLICY_NODE, "robot")
        ros_domain(settings)  # Again, as a parameter file may have changed them.
        take_names(node, opened=not settings["localhost_only"])
        runner, link = _make_runner(node, settings)
        on_stop_signal(runner.interrupt)
        OperatorInputs(node, runner)
        sensors = SensorPublisher(node, runner, settings)
        health = HealthPublisher(node, runner)
        motions = contextlib.closing(MotionServer(node, runner))
        simulated = settings["interface"] == "lo"
        recorder = Recorder(runner.core, settings["record"], settings["record_weights"], simulated)
        served = serving(node, on_failure=runner.interrupt)
        jobs = [sensors.publish]
        if settings["sport_api"]:
            from go2_policy.supervision.sport_server import SportServer  # Once the link has loaded libddsc.

            jobs.append(SportServer(link.participant, runner).serve)
        published = periodically(node, PERIOD_S, lambda: [job() for job in jobs], on_failure=runner.interrupt)
        # By the wall clock, so that it still reports when a simulator's has stopped.
        reported = periodically(None, STATUS_PERIOD_S, health.publish, on_failure=runner.interrupt)
        with motions, recorder, served, published, reported:
            runner.run()
        health.publish()
    return int(recorder.lost)

"""`sim_bridge_node`: the simulated robots on DDS, with their clock, ground truth and faults on ROS."""

from __future__ import annotations

import functools
import math
import os
import sys
from typing import Any

from go2_msgs.msg import Gait
from go2_msgs.srv import InjectFault
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.rviz import WORLD
from go2_policy.bringup.settings import SIM_NODE
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.files import parse_yaml
from go2_policy.nodes import messages
from go2_policy.nodes.lifetime import declare_settings, ros_node
from go2_policy.nodes.serving import serving
from go2_policy.realtime import HELPER_PRIORITY, collect_garbage, raise_priority, real_time
from go2_policy.robot.description import BASE_LINK
from go2_policy.team.limits import robot_names, under
from go2_sim_bridge.dds.bridge import Bridge
from go2_sim_bridge.nodes.range_drivers import RangeDrivers
from go2_sim_bridge.robot import STEP_S, SimulatedRobot, make_fleet
from go2_sim_bridge.scenario import Scenario

_LINGER_S = 8.0  # Of simulated time.


class BridgeAdapter:
    def __init__(self, node: Node, bridge: Bridge, settings: dict[str, Any]) -> None:
        self._node, self._bridge, names = node, bridge, robot_names(len(bridge.robots))
        self._prefixes = [settings["frame_prefix"] + (name and f"{name}/") for name in names]
        self._statuses = [under(name, "status") for name in names]
        self._clock = (
            node.create_publisher(Clock, "/clock", messages.STREAM) if settings["publish_clock"] else None
        )
        self._truths = [
            node.create_publisher(Odometry, under(name, "ground_truth/odom"), messages.STREAM)
            for name in names
        ]
        self._faults = [
            node.create_publisher(String, under(name, topic), messages.LATCHED)
            for name in names
            for topic in ("faults", "faults_to_come")
        ]
        self._drivers = RangeDrivers(node, bridge, names, self._prefixes)
        scripted = names if bridge.robot.scenario.commands else []
        self._gaits = [node.create_publisher(Gait, under(name, "gait"), 10) for name in scripted]
        self._commanded_s = -math.inf
        self._listed: dict[Any, tuple[str, ...]] = {}
        for name, robot in zip(names, bridge.robots):
            node.create_service(
                InjectFault, under(name, "inject_fault"), functools.partial(self._inject, robot)
            )
        if settings["publish_world_tf"]:
            self._join_frames()
        self._due_s = 0.0
        self._leave_by_s: float | None = None

    def _join_frames(self) -> None:
        """Each robot's odometry begins on the floor under it."""
        stamp, frames = self._node.get_clock().now().to_msg(), []
        for truth, prefix in zip(self._bridge.truths, self._prefixes):
            frames.append(messages.transform(WORLD, f"{prefix}odom", stamp, (*truth.position_m[:2], 0.0)))
        self._node.create_publisher(TFMessage, "/tf_static", messages.LATCHED).publish(
            TFMessage(transforms=frames)
        )

    def leave(self) -> None:
        """Stop once the controller has, so that it can lie the robot down. A second call stops at once."""
        if self._leave_by_s is not None:
            self._bridge.stop()
        self._leave_by_s = self._bridge.truth.time_s + _LINGER_S

    def turn(self) -> float:
        """Publish what is due, and say how long the next may take."""
        collect_garbage()
        truths, leave_by_s = self._bridge.truths, self._leave_by_s
        time_s = truths[0].time_s
        if leave_by_s and (time_s > leave_by_s or not any(map(self._node.count_publishers, self._statuses))):
            self._bridge.stop()
        if time_s >= self._due_s:
            # Just after each multiple of the period, so that a timer on this clock fires once for each.
            self._due_s = (math.floor(time_s / messages.PERIOD_S + 1e-6) + 1) * messages.PERIOD_S - 1e-9
            stamp = self._node.get_clock().now().to_msg()
            if self._clock:
                stamp = messages.time_message(round(time_s * 1e9))
            for truth, publisher, prefix in zip(truths, self._truths, self._prefixes):
                if publisher.get_subscription_count():
                    parts = truth.position_m, truth.quat_wxyz, truth.lin_vel, truth.ang_vel
                    message = messages.set_odometry(Odometry(child_frame_id=prefix + BASE_LINK), *parts)
                    publisher.publish(messages.stamped(message, stamp, WORLD))
            self._list_faults()
            self._command(time_s)
            self._drivers.publish()
            if self._clock:  # Last, so that no pose looks stale after a pause of this thread.
                self._clock.publish(Clock(clock=stamp))
        return max(self._due_s - self._bridge.robot.time_s, 0.0) + STEP_S / 2

    def _command(self, time_s: float) -> None:
        """A command waits until the controller listens."""
        if all(publisher.get_subscription_count() for publisher in self._gaits):
            for command in self._bridge.robot.scenario.commands_between(self._commanded_s, time_s):
                for publisher in self._gaits:
                    publisher.publish(messages.gait(command))
            self._commanded_s = time_s

    def _list_faults(self) -> None:
        lists = (x for robot in self._bridge.robots for x in (robot.schedule.in_force, robot.schedule.coming))
        for faults, publisher in zip(lists, self._faults):
            if faults != self._listed.get(publisher):
                self._listed[publisher] = faults
                publisher.publish(String(data="\n".join(faults)))

    def _inject(self, robot: SimulatedRobot, request: Any, response: Any) -> Any:
        try:
            robot.inject(parse_yaml(request.fault, "fault"))
            response.success = True
        except Go2Error as error:
            response.message = str(error)
        return response


def run() -> None:
    raise_priority(HELPER_PRIORITY)  # First, so that ROS's and DDS's threads inherit it.
    with ros_node(SIM_NODE, argv=sys.argv) as node:
        settings = declare_settings(node, SIM_NODE, "sim")
        parts = (settings[name] for name in ("dynamics", "actuator_net", "torque_mode"))
        hardware = Bundle.load(settings["policy"]).hardware(*parts)
        scenario = Scenario.of(settings["scenario"], scene=settings["scene"], engine=settings["engine"])
        robots = make_fleet(scenario, settings["robots"], hardware)
        viewer = bool(settings["window"] and (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")))
        if viewer:  # Drawing must not outrank the desktop.
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        bridge = Bridge(robots, settings["interface"], settings["dds_domain"], settings["lockstep"], viewer)
        adapter = BridgeAdapter(node, bridge, settings)
        on_stop_signal(adapter.leave)
        with real_time(None), serving(node, on_failure=bridge.stop, turn=adapter.turn):
            bridge.run()

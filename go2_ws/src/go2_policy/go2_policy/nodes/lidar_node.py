"""`lidar_node`: keeps the controller's height map, and publishes what the lidar sees."""

from __future__ import annotations

import array
import math
import sys
import threading
import time
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from tf2_msgs.msg import TFMessage

from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.settings import LIDAR_NODE
from go2_policy.lidar import laser_scan
from go2_policy.lidar.cloud import FRAME
from go2_policy.lidar.mapper import Mapper, Sweep
from go2_policy.lidar.mount import Mount
from go2_policy.link.library import import_binding
from go2_policy.nodes import messages
from go2_policy.nodes.frames import FOOTPRINT
from go2_policy.nodes.lifetime import declare_settings, executor_for, ros_node
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.rotations import rotation_matrix

# Nav2 drops a scan that lies below its map's z = 0, as one on the floor would half of the time.
_SCAN_FRAME, _SCAN_HEIGHT_M = "base_scan", 0.3
_CLOUD_S = 0.065
_MAP_PERIOD_S = 0.19  # Every third cloud.
_IDLE_S = 0.1


def _cloud(points_m: np.ndarray) -> PointCloud2:
    fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate("xyz")
    ]
    data = array.array("B", points_m.astype("<f4").tobytes())  # Any other type is checked byte by byte.
    count = len(points_m)
    return PointCloud2(
        height=1, width=count, fields=fields, point_step=12, row_step=12 * count, data=data, is_dense=True
    )


def _scan(ranges_m: np.ndarray) -> LaserScan:
    return LaserScan(
        angle_min=laser_scan.FIRST_RAD,
        angle_max=laser_scan.FIRST_RAD + (laser_scan.BEAMS - 1) * laser_scan.STEP_RAD,
        angle_increment=laser_scan.STEP_RAD,
        scan_time=_CLOUD_S,
        range_min=laser_scan.RANGE_M[0],
        range_max=laser_scan.RANGE_M[1],
        ranges=array.array("f", ranges_m.tolist()),
    )


class LidarPublisher:
    """Only on topics that somebody reads."""

    def __init__(self, node: Node, mapper: Mapper, prefix: str) -> None:
        self._mapper, self._prefix, self._scanner = mapper, prefix, laser_scan.LaserScanner()
        self._points = node.create_publisher(PointCloud2, "points", messages.STREAM)
        self._scan = node.create_publisher(LaserScan, "scan", messages.STREAM)
        self._map = node.create_publisher(PointCloud2, "height_map", messages.STREAM)
        self._frame = node.create_publisher(TFMessage, "/tf_static", messages.LATCHED)
        self._mount: Mount | None = None
        self._mapped_s = -math.inf

    def publish(self, sweep: Sweep, stamp: Time) -> None:
        mount, pose, prefix = self._mapper.mount, sweep.pose, self._prefix
        assert mount is not None
        if mount is not self._mount:
            self._mount = mount
            lidar = messages.transform(
                prefix + BASE_LINK, prefix + FRAME, stamp, mount.xyz_m, mount.quat_wxyz
            )
            scan = messages.transform(prefix + FOOTPRINT, prefix + _SCAN_FRAME, stamp, (0, 0, _SCAN_HEIGHT_M))
            self._frame.publish(TFMessage(transforms=[lidar, scan]))
        if self._points.get_subscription_count():
            in_trunk_m = (sweep.points_m - pose.position_m) @ rotation_matrix(pose.quat_wxyz)
            points_m = (in_trunk_m - mount.xyz_m) @ rotation_matrix(mount.quat_wxyz)
            self._points.publish(messages.stamped(_cloud(points_m), stamp, prefix + FRAME))
        self._scanner.add(sweep)
        if self._scan.get_subscription_count():
            self._scan.publish(messages.stamped(_scan(self._scanner.ranges_m()), stamp, prefix + _SCAN_FRAME))
        if self._map.get_subscription_count() and abs(pose.time_s - self._mapped_s) > _MAP_PERIOD_S:
            self._mapped_s = pose.time_s
            self._map.publish(messages.stamped(_cloud(self._mapper.map.points_m()), stamp, f"{prefix}odom"))


def _serve(node: Node, settings: dict[str, Any], stopped: threading.Event) -> None:
    import_binding()
    from go2_policy.link.mapping import MapServer

    server, spun_s = MapServer(settings), 0.0
    publisher, executor = LidarPublisher(node, server.mapper, settings["frame_prefix"]), executor_for(node)

    def publish(sweeps: list[Sweep]) -> None:
        nonlocal spun_s
        if sweeps or time.monotonic() - spun_s > _IDLE_S:
            spun_s = time.monotonic()
            for _ in range(2):  # The newest /clock, and a parameter service.
                executor.spin_once(timeout_sec=0)
        for sweep in sweeps:
            age_ns = round((server.now() - sweep.pose.time_s) * 1e9)
            now_ns = node.get_clock().now().nanoseconds
            if settings["lockstep"] and settings["use_sim_time"]:
                now_ns = round(server.now() * 1e9)
            publisher.publish(sweep, messages.time_message(now_ns - age_ns))

    server.serve(stopped, publish)


def run() -> None:
    stopped = threading.Event()
    with ros_node(LIDAR_NODE, argv=sys.argv, beside_link=True) as node:
        on_stop_signal(stopped.set)
        _serve(node, declare_settings(node, LIDAR_NODE, "robot"), stopped)

"""`lidar_node`: keeps the controller's height map, and publishes what the lidar sees."""

from __future__ import annotations

import array
import math
import sys
import threading
import time
from typing import Any, Callable

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from tf2_msgs.msg import TFMessage

from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.settings import LIDAR_NODE
from go2_policy.lidar import laser_scan
from go2_policy.lidar.cloud import FRAME
from go2_policy.lidar.mapper import BUILT_IN, Mapper
from go2_policy.lidar.mount import Mount
from go2_policy.lidar.other_sensors import StaticFrames, read_sensors
from go2_policy.lidar.poses import Sweep
from go2_policy.link.library import import_binding
from go2_policy.nodes import messages
from go2_policy.nodes.frames import FOOTPRINT
from go2_policy.nodes.lifetime import declare_settings, executor_for, ros_node
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.rotations import rotation_matrix

# Nav2 drops a scan that lies below its map's z = 0, as one on the floor would half of the time.
_SCAN_FRAME, _SCAN_HEIGHT_M = "base_scan", 0.3
_CLOUD_S = 0.065
_SCAN_PERIOD_S = 0.045  # With several sensors, not for every cloud.
_MAP_PERIOD_S = 0.19  # Every third cloud.
_IDLE_S, _POLL_S = 0.1, 0.015


def _cloud(points_m: np.ndarray) -> PointCloud2:
    """A fourth column is a cell's kind."""
    fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate(("x", "y", "z", "kind")[: points_m.shape[1]])
    ]
    data = array.array("B", points_m.astype("<f4").tobytes())  # Any other type is checked byte by byte.
    count, size = len(points_m), 4 * len(fields)
    return PointCloud2(
        height=1, width=count, fields=fields, point_step=size, row_step=size * count, data=data, is_dense=True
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
        self._cells = node.create_publisher(PointCloud2, "map_cells", messages.STREAM)
        self._frame = node.create_publisher(TFMessage, "/tf_static", messages.LATCHED)
        self._framed: tuple[Mount | None] | None = None
        self._mapped_s = self._scanned_s = -math.inf

    def publish(self, sweep: Sweep, stamp: Time) -> None:
        mount, pose, prefix = self._mapper.mount, sweep.pose, self._prefix
        if self._framed != (mount,):
            self._framed = (mount,)
            frames = [
                messages.transform(prefix + FOOTPRINT, prefix + _SCAN_FRAME, stamp, (0, 0, _SCAN_HEIGHT_M))
            ]
            if mount:
                place = mount.xyz_m, mount.quat_wxyz
                frames.append(messages.transform(prefix + BASE_LINK, prefix + FRAME, stamp, *place))
            self._frame.publish(TFMessage(transforms=frames))
        if mount and sweep.axis is not None and self._points.get_subscription_count():
            in_trunk_m = (sweep.points_m - pose.position_m) @ rotation_matrix(pose.quat_wxyz)
            points_m = (in_trunk_m - mount.xyz_m) @ rotation_matrix(mount.quat_wxyz)
            self._points.publish(messages.stamped(_cloud(points_m), stamp, prefix + FRAME))
        self._scanner.add(sweep)
        if self._scan.get_subscription_count() and abs(pose.time_s - self._scanned_s) > _SCAN_PERIOD_S:
            self._scanned_s = pose.time_s
            self._scan.publish(messages.stamped(_scan(self._scanner.ranges_m()), stamp, prefix + _SCAN_FRAME))
        if abs(pose.time_s - self._mapped_s) > _MAP_PERIOD_S:
            self._mapped_s, mapper = pose.time_s, self._mapper
            for topic, points in ((self._map, mapper.map.points_m), (self._cells, mapper.view.points)):
                if topic.get_subscription_count():
                    topic.publish(messages.stamped(_cloud(points()), stamp, f"{prefix}odom"))


def _hear_others(node: Node, settings: dict[str, Any], mapper: Mapper, now: Callable[[], float]) -> int:
    """Subscribes to each of `range_sensors`, and counts them."""
    sensors = read_sensors(settings["range_sensors"])
    frames = StaticFrames(settings["frame_prefix"] + BASE_LINK)

    def on_frames(message: TFMessage) -> None:
        for each in message.transforms:
            place = (
                messages.parts(each.transform.translation),
                messages.parts(each.transform.rotation, "wxyz"),
            )
            frames.add(each.header.frame_id, each.child_frame_id, *place)

    def on_cloud(topic: str) -> Callable[[Any], None]:
        return lambda payload: mapper.add_other(
            topic, payload, now(), _ros_now_ns(node, settings, now()) / 1e9, sensors[topic] or frames.mount
        )

    mapper.topics = [*sensors, BUILT_IN] if settings["built_in_lidar"] else [*sensors]
    if None in sensors.values():
        node.create_subscription(TFMessage, "/tf_static", on_frames, messages.ALL_LATCHED)
    for topic in sensors:  # Raw, as rclpy would take longer to unpack a cloud than the mapper to map it.
        node.create_subscription(PointCloud2, topic, on_cloud(topic), messages.NEWEST_ONLY, raw=True)
    return len(sensors)


def _ros_now_ns(node: Node, settings: dict[str, Any], link_s: float) -> int:
    lockstep = settings["lockstep"] and settings["use_sim_time"]
    return round(link_s * 1e9) if lockstep else node.get_clock().now().nanoseconds


def _serve(node: Node, settings: dict[str, Any], stopped: threading.Event) -> None:
    import_binding()
    from go2_policy.link.mapping import MapServer

    server, spun_s = MapServer(settings), 0.0
    publisher, executor = LidarPublisher(node, server.mapper, settings["frame_prefix"]), executor_for(node)
    others = _hear_others(node, settings, server.mapper, server.now)

    def publish(sweeps: list[Sweep]) -> None:
        nonlocal spun_s
        if sweeps or time.monotonic() - spun_s > (_POLL_S if others else _IDLE_S):
            spun_s = time.monotonic()
            for _ in range(2 + others):  # The newest /clock, and a parameter service.
                executor.spin_once(timeout_sec=0)
        for sweep in sweeps:
            age_ns = round((server.now() - sweep.pose.time_s) * 1e9)
            now_ns = _ros_now_ns(node, settings, server.now())
            publisher.publish(sweep, messages.time_message(now_ns - age_ns))

    server.serve(stopped, publish)


def run() -> None:
    stopped = threading.Event()
    with ros_node(LIDAR_NODE, argv=sys.argv, beside_link=True) as node:
        on_stop_signal(stopped.set)
        _serve(node, declare_settings(node, LIDAR_NODE, "robot"), stopped)

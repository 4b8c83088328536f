"""The controller and the lidar's mapper, which has a process of its own, over DDS."""

from __future__ import annotations

import threading
import time
from typing import Any, Callable, Mapping

from go2_policy.lidar.height_map import MapView
from go2_policy.lidar.mapper import Mapper, read_mount
from go2_policy.lidar.poses import Pose, Sweep
from go2_policy.link import topics
from go2_policy.link.lockstep import Follower
from go2_policy.link.participant import Participant

_KEPT_POSES, _KEPT_CLOUDS = 100, 2
_PATIENCE_S, _NEXT_POSE_S = 0.1, 0.012


class DdsMapLink:
    """The controller's end."""

    def __init__(self, participant: Participant, shadow: bool) -> None:
        poses, maps = topics.mapping(shadow)
        self._poses, self._maps = participant.writer(poses), participant.reader(maps)

    def send(self, pose: Pose) -> None:
        self._poses.write(topics.encode_bytes(pose.to_bytes()))

    def receive(self) -> MapView | None:
        payloads = self._maps.take()
        return MapView.from_bytes(topics.decode_bytes(payloads[-1])) if payloads else None


class MapServer:
    """The mapper's end. It shares the controller's clock, so the two must be on one computer."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.mapper = Mapper(read_mount(settings["lidar_mount"]), settings["on_robot"])
        self._sent = self.mapper.view
        self._participant = participant = Participant(settings["interface"], settings["dds_domain"])
        self._clouds = participant.reader(topics.CLOUD, _KEPT_CLOUDS)
        poses, maps = topics.mapping(settings["shadow"])
        self._poses, self._maps = participant.reader(poses, _KEPT_POSES), participant.writer(maps)
        self._next_cloud, self._next_pose = participant.waiter(self._clouds), participant.waiter(self._poses)
        self._built_in = settings["built_in_lidar"]
        self._polls = bool(settings["range_sensors"])
        self._follower = Follower(participant, None) if settings["lockstep"] else None

    def now(self) -> float:
        return self._follower.time_s if self._follower else time.monotonic()

    def serve(self, stop: threading.Event, then: Callable[[list[Sweep]], None] = lambda sweeps: None) -> None:
        try:
            while not stop.is_set():
                then(self._step())
        finally:
            if self._follower:
                self._follower.leave()
            self._participant.close()

    def _step(self) -> list[Sweep]:
        """Wait a little for a cloud, and send the controller what it changes."""
        mapper = self.mapper
        if self._follower:
            self._follower.advance(0, _PATIENCE_S)
        elif mapper.waiting or self._polls:
            self._next_pose.wait(_NEXT_POSE_S)
        else:
            self._next_cloud.wait(_PATIENCE_S)
        now_s = self.now()
        for payload in self._poses.take():
            if pose := Pose.from_bytes(topics.decode_bytes(payload)):
                mapper.add_pose(pose)
        for payload in self._clouds.take():
            if self._built_in:
                mapper.add_cloud(payload, now_s)
        sweeps = mapper.work()
        if mapper.view is not self._sent:
            self._sent = mapper.view
            self._maps.write(topics.encode_bytes(mapper.view.to_bytes()))
        return sweeps

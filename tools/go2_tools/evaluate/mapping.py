"""Each trial's height map as the robot would have it: from a lidar's clouds, on leg odometry."""

from __future__ import annotations

import itertools
from typing import Mapping, Sequence

import numpy as np

from go2_policy.lidar.cloud import encode_cloud
from go2_policy.lidar.map_client import check_reach, read_map
from go2_policy.lidar.mapper import Mapper
from go2_policy.lidar.poses import Pose
from go2_policy.pipeline.sources import SourceSpec, map_readers
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.estimator import Estimate
from go2_sim_bridge.physics.lidar import Lidar, LidarSettings
from go2_tools.evaluate.world import TrialWorld

# Trials take the two kinds in turn, each about as far off its mount as a calibration leaves it.
_L1 = LidarSettings(kind="L1", xyz_error_m=(0.01, 0.005, 0.005), rpy_error_rad=(0.005, 0.005, 0.02))
_LIDARS = (_L1, _L1.model_copy(update={"kind": "L2"}))
_FEET_WITHIN_M = 0.4


class TrialMaps:
    def __init__(
        self, sources: Mapping[str, SourceSpec], blanked: np.ndarray, seeds: Sequence[int | None]
    ) -> None:
        check_reach(sources)
        count, self._blanked, self._sources = len(blanked), blanked, sources
        away_m = {name: abs(points_m).max(-1) for name, points_m in map_readers(sources).items()}
        self._near = {name: x <= max(_FEET_WITHIN_M, x.min()) for name, x in away_m.items()}
        self._readings = {name: np.zeros((count, *sources[name].shape)) for name in away_m}
        own = [row if seed is None else seed for row, seed in enumerate(seeds)]
        self._lidars = [Lidar(_LIDARS[seed % 2], seed) for seed in own]
        self._mappers = [Mapper() for _ in range(count)]
        self._poses: dict[int, Pose] = {}

    def look(self, now_s: float, world: TrialWorld, estimate: Estimate, running: np.ndarray) -> None:
        trunk, self._poses = world.model.body(BASE_LINK).id, {}
        for row in np.flatnonzero(running).tolist():
            mapper, joints = self._mappers[row], (world.quat_wxyz[row].copy(), world.q[row].copy())
            if not self._blanked[row]:
                for cloud in self._lidars[row].scan(world.model, world.posed(row), trunk, now_s):
                    mapper.add_cloud(encode_cloud(cloud), now_s)
            self._poses[row] = Pose(now_s, estimate.position[row], *joints, estimate.foot_contact[row])
            mapper.add_pose(self._poses[row])
            mapper.work()

    def read(self, truth: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The readings of the map's readers, and each trial's RMS error in them around the feet."""
        for (name, values), (row, pose) in itertools.product(self._readings.items(), self._poses.items()):
            values[row] = read_map(self._mappers[row].view, pose, name, self._sources[name])
        errors_m = [(self._readings[name] - truth[name])[:, near] for name, near in self._near.items()]
        return self._readings, np.sqrt(np.mean(np.hstack(errors_m) ** 2, 1))

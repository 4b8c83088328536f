"""Each trial's height scan as the robot would get it: from a lidar's clouds, mapped on leg odometry."""

from __future__ import annotations

import numpy as np

from go2_policy.lidar.cloud import encode_cloud
from go2_policy.lidar.map_client import check_reach, scan
from go2_policy.lidar.mapper import Mapper
from go2_policy.lidar.poses import Pose
from go2_policy.pipeline.sources import SOURCES, Scene, SourceSpec
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.estimator import Estimate
from go2_sim_bridge.physics.lidar import Lidar, LidarSettings
from go2_training.evaluate.world import TrialWorld

# Trials take the two kinds in turn, each about as far off its mount as a calibration leaves it.
_L1 = LidarSettings(kind="L1", xyz_error_m=(0.01, 0.005, 0.005), rpy_error_rad=(0.005, 0.005, 0.02))
_LIDARS = (_L1, _L1.model_copy(update={"kind": "L2"}))
_FEET_WITHIN_M = 0.4


class TrialMaps:
    def __init__(self, spec: SourceSpec, blanked: np.ndarray) -> None:
        check_reach(spec)
        count, self._blanked = len(blanked), blanked
        x_m, y_m = (abs(np.array(spec.geometry[axis])) for axis in ("x_m", "y_m"))
        self._near = np.maximum.outer(x_m, y_m) <= max(_FEET_WITHIN_M, x_m.min(), y_m.min())
        self._spec, self._scans = spec, np.zeros((count, *spec.shape))
        self._lidars = [Lidar(_LIDARS[seed % 2], seed) for seed in range(count)]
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

    def scans(self) -> np.ndarray:
        for row, pose in self._poses.items():
            self._scans[row] = scan(self._mappers[row].view, pose, self._spec)
        return self._scans

    def error_m(self, world: TrialWorld) -> np.ndarray:
        """Of each trial's last scan around the feet, RMS."""
        scene = Scene(world.position_m, world.quat_wxyz, world.ground_height_m)
        errors_m = self._scans - SOURCES["height_scan"].simulate(scene, self._spec)
        return np.sqrt(np.mean(errors_m[:, self._near] ** 2, 1))

"""Finds the lidar's mount from the floor under a robot that stands still."""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.lidar.cloud import Cloud
from go2_policy.lidar.deskew import clear_of_robot
from go2_policy.lidar.mount import Mount, kind_of, usual_mount
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import quat_multiply, rpy_from_quat

_STANDING_M, _FEET_FLAT_M = 0.22, 0.015
_RANGES_M = (0.2, 2.0)
_BANDS_M = (0.2, 0.1, 0.06, 0.05, 0.05, 0.05)
_LEAST_POINTS, _LEAST_SHARE, _ROUGHEST_M = 2000, 0.85, 0.03
_LEAST_OFFSET_M = 0.06  # An L2's ranges ripple by up to 4 cm, which can pass for a smaller offset.
_MOST_TILT_RAD, _MOST_SHIFT_M = math.radians(10), 0.2


class Calibration(NamedTuple):
    """`tilt_rad` and `raised_m` are from the usual mount. `rms_m` is the floor's scatter about its plane."""

    mount: Mount
    tilt_rad: float
    raised_m: float
    rms_m: float


def _floor_under_feet(q: np.ndarray) -> tuple[np.ndarray, float]:
    """In the trunk's frame: the floor's upward normal, and the trunk's height along it."""
    feet_m = foot_kinematics(q)[0]
    up = np.linalg.svd(feet_m - feet_m.mean(0))[2][2]
    up *= np.sign(up[2])
    heights_m = FOOT_RADIUS_M - feet_m @ up
    if heights_m.mean() < _STANDING_M or np.ptp(heights_m) > _FEET_FLAT_M:
        raise Go2Error("the robot does not stand with four feet on one floor")
    return up, float(heights_m.mean())


def _fit_floor(
    beams_m: np.ndarray, up: np.ndarray, offset: bool
) -> tuple[np.ndarray, float, float, np.ndarray]:
    """The floor's normal, the lidar's height, the ranges' offset, and how far each point is off the floor."""
    rays = beams_m / np.linalg.norm(beams_m, axis=1, keepdims=True)
    across = np.linalg.svd(up[None])[2][1:]
    terms = np.column_stack([beams_m @ across.T, np.ones(len(rays)), rays @ up * offset])
    misses_m, fit = beams_m @ up - np.median(beams_m @ up), np.zeros(4)
    for band_m in _BANDS_M:
        floor = abs(misses_m) < band_m
        fit = np.linalg.lstsq(terms[floor], beams_m[floor] @ up, rcond=None)[0]
        misses_m = beams_m @ up - terms @ fit
    normal = up - fit[:2] @ across
    return normal / np.linalg.norm(normal), -fit[2] / np.linalg.norm(normal), fit[3], misses_m


def calibrate(clouds: Sequence[Cloud], q: np.ndarray) -> Calibration:
    """A floor shows tilt and height. Where the lidar is along it, and its heading, stay as usual.

    Raises Go2Error, with the reason, if what it sees does not tell.
    """
    usual = usual_mount(max(kind_of(cloud) for cloud in clouds))
    (up, trunk_m), lidar_m = _floor_under_feet(q), np.array(usual.xyz_m)
    points_m = usual.to_trunk(np.concatenate([cloud.points_m for cloud in clouds]))
    beams_m = points_m[clear_of_robot(points_m, lidar_m, q)] - lidar_m
    ranges_m = np.linalg.norm(beams_m, axis=1)
    beams_m = beams_m[(ranges_m > _RANGES_M[0]) & (ranges_m < _RANGES_M[1])]
    if len(beams_m) < _LEAST_POINTS:
        raise Go2Error("the lidar sees too little of the floor")
    normal, _, offset_m, _ = _fit_floor(beams_m, up, offset=True)
    # Again from the first normal, as the fit is exact only for a small tilt.
    normal, height_m, offset_m, misses_m = _fit_floor(beams_m, normal, abs(offset_m) > _LEAST_OFFSET_M)
    floor = abs(misses_m) < _BANDS_M[-1]
    rms_m = float(np.sqrt(np.mean(misses_m[floor] ** 2)))
    if floor.mean() < _LEAST_SHARE or rms_m > _ROUGHEST_M:
        raise Go2Error("the floor is not flat and clear for two metres around")
    tilt_rad, raised_m = math.acos(min(normal @ up, 1.0)), height_m - trunk_m - lidar_m @ up
    if tilt_rad > _MOST_TILT_RAD or max(abs(raised_m), abs(offset_m)) > _MOST_SHIFT_M:
        raise Go2Error(
            f"the floor is {math.degrees(tilt_rad):.0f}° and {raised_m:+.2f} m from an {usual.kind}'s"
        )
    turn = np.append(1 + normal @ up, np.cross(normal, up))
    mount = Mount(
        kind=usual.kind,
        xyz_m=(lidar_m + raised_m * up).round(4).tolist(),
        rpy_rad=rpy_from_quat(quat_multiply(turn, usual.quat_wxyz)).round(5).tolist(),
        range_offset_m=round(offset_m, 4),
    )
    return Calibration(mount, tilt_rad, float(raised_m), rms_m)

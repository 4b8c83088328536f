"""Leg odometry: the trunk's velocity and position, and which feet are down, from the robot's own sensors.

A foot that rests on the ground tells the trunk's velocity through its leg's kinematics. A Kalman filter
weighs each foot by the load that its motors' torques imply and by how well it agrees with the prediction,
so a foot that slips or lands counts for little. The foot force sensors are not used: their scale differs
from robot to robot and drifts.

It runs in the control loop, so it works on plain floats: on vectors of three, numpy is several times slower.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Sequence, Tuple

import numpy as np

from go2_policy.robot import description as go2
from go2_policy.robot.footholds import Footholds

Floats = Sequence[float]
_Reading = Tuple[go2.Vec3, float, float]  # A velocity, and its inverse variance along the ground and upwards.

_IMU_X_M, _, _IMU_Z_M = go2.IMU_POSITION_M
_WEIGHT_N = go2.MASS_KG * go2.GRAVITY_M_S2
_HIPS_M = [
    (front * go2.HIP_X_M, left * go2.HIP_Y_M, left * go2.THIGH_OFFSET_Y_M)
    for front, left in zip(go2.FRONT_SIGNS, go2.LEFT_SIGNS)
]
_HALF_TRUNK_M = (0.24, 0.1, 0.057)  # A box around the trunk and hips, which a fallen robot lies on.

# Tuned on simulated policies in four gaits, on flat ground, slopes and stairs.
_FOOT_NOISE = 2e-5  # Variance of a firm foot's velocity times the step, m²/s.
_DRIFT_WITH_ACCEL, _DRIFT_WITHOUT = 0.02, 0.16  # Growth of the velocity's variance, m²/s³.
_SURPRISE_PER_S = 0.15  # Feet that all disagree with the accelerometer discredit it this fast.
_SLIP_M_S = 0.04  # A foot that disagrees by this much counts half.
_BIAS_GAIN_PER_S, _BIAS_GAIN_AT_REST_PER_S = 0.5, 2.0
_JOLT_M_S = 0.1  # A larger correction comes of a blow that the accelerometer missed, not of its bias.
_LIGHT_LOAD = 0.05  # Of the robot's weight; a foot that bears this much counts half.
_FRICTION = 0.45  # Likewise for one whose sideways force is this share of its load.
_LIFTED_M = 0.03  # Without torques, a foot this far above the lowest counts a quarter.
_STANCE_LOAD, _STANCE_S, _STANCE_M_S = 0.1, 0.045, 0.7  # A swinging leg's inertia passes briefly for a load.
_REBOUND_S = 0.15  # A foot that has landed takes this long to stop rising.
_LEVELLING_S = 0.03
_CLIMB_GAIN_PER_S, _CLIMB_GAIN_PER_M = 0.5, 1.0
_LYING_M = 0.04  # A trunk this close to the lowest sole, or below it, is on the ground.
_LONGEST_FLIGHT_S = 0.8
_STILL_RAD_S = 1.0  # All twelve joints together.
_REST_NOISE = 2e-4  # As `_FOOT_NOISE`, for a trunk at rest.


@dataclass
class Estimate:
    """Each array has the leading axes of the readings.

    Attributes:
        lin_vel: Velocity of the trunk in the body frame, m/s.
        position: Of the trunk, m, along the IMU's world axes. It starts above the origin at the trunk's
            height over the ground. Along the ground it drifts; `Footholds` says when its height does.
        foot_contact: FR, FL, RR, RL; 1 on the ground and 0 in the air.
    """

    lin_vel: np.ndarray
    position: np.ndarray
    foot_contact: np.ndarray


class _Foot(NamedTuple):
    """`velocity` is the IMU's, in world axes, if this sole stands still. Forces are in robot weights."""

    height_m: float
    velocity: go2.Vec3
    load: float
    shear_squared: float


def _rotation(w: float, x: float, y: float, z: float) -> Floats:
    """Body to world, row by row."""
    s = 2 / (w * w + x * x + y * y + z * z or 1.0)
    return (
        1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y),
        s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x),
        s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y),
    )  # fmt: skip


def _to_world(r: Floats, x: float, y: float, z: float) -> go2.Vec3:
    return r[0] * x + r[1] * y + r[2] * z, r[3] * x + r[4] * y + r[5] * z, r[6] * x + r[7] * y + r[8] * z


def _to_body(r: Floats, x: float, y: float, z: float) -> go2.Vec3:
    return r[0] * x + r[3] * y + r[6] * z, r[1] * x + r[4] * y + r[7] * z, r[2] * x + r[5] * y + r[8] * z


def _foot(leg: int, rotation: Floats, gyro: Floats, q: Floats, dq: Floats, tau: Floats | None) -> _Foot:
    """`kinematics.foot_kinematics` for one leg, and what follows from it."""
    joints = slice(3 * leg, 3 * leg + 3)
    (hip, thigh, calf), (hip_speed, thigh_speed, calf_speed) = q[joints], dq[joints]
    (hip_x, hip_y, side), (wx, wy, wz), (up_x, up_y, up_z) = _HIPS_M[leg], gyro, rotation[6:]
    sin, cos = math.sin(hip), math.cos(hip)
    # In the leg's own plane, before the hip rolls it.
    calf_x, calf_z = -go2.CALF_LENGTH_M * math.sin(thigh + calf), -go2.CALF_LENGTH_M * math.cos(thigh + calf)
    leg_x, leg_z = (
        calf_x - go2.THIGH_LENGTH_M * math.sin(thigh),
        calf_z - go2.THIGH_LENGTH_M * math.cos(thigh),
    )
    out, z = side * cos - leg_z * sin, side * sin + leg_z * cos
    x, y = hip_x + leg_x, hip_y + out

    # What stands still is the sole: the foot is a ball, and rolls as the calf turns.
    rising, bend = leg_x * thigh_speed + calf_x * calf_speed, thigh_speed + calf_speed
    spin_x, spin_y, _ = _to_world(rotation, wx + hip_speed, wy + bend * cos, wz + bend * sin)
    vx, vy, vz = _to_world(
        rotation,
        leg_z * thigh_speed + calf_z * calf_speed + wy * (z - _IMU_Z_M) - wz * y,
        sin * rising - z * hip_speed + wz * (x - _IMU_X_M) - wx * (z - _IMU_Z_M),
        out * hip_speed - cos * rising + wx * y - wy * (x - _IMU_X_M),
    )
    velocity = go2.FOOT_RADIUS_M * spin_y - vx, -go2.FOOT_RADIUS_M * spin_x - vy, -vz
    height_m = up_x * x + up_y * y + up_z * z - go2.FOOT_RADIUS_M
    if tau is None:
        return _Foot(height_m, velocity, 0.0, 0.0)

    # The ground's force, in the leg's plane and across it. It stays finite where the leg is singular.
    hip_nm, thigh_nm, calf_nm = tau[joints]
    determinant = leg_x * calf_z - leg_z * calf_x
    scale = determinant / (determinant * determinant + 1e-6) / _WEIGHT_N
    ahead, along = (
        (calf_x * thigh_nm - leg_x * calf_nm) * scale,
        (calf_z * thigh_nm - leg_z * calf_nm) * scale,
    )
    across = (hip_nm / _WEIGHT_N + side * along) * leg_z / (leg_z * leg_z + 1e-4)
    load = up_x * ahead + up_y * (across * cos - along * sin) + up_z * (across * sin + along * cos)
    shear_squared = ahead * ahead + across * across + along * along - load * load
    return _Foot(height_m, velocity, max(load, 1e-6), shear_squared)


def _support_from_forces(feet: Sequence[_Foot]) -> tuple[list[float], list[bool]]:
    """How far to trust each foot, from 0 to 1, and whether it bears a fair part of the load."""
    fair = 0.15 * max([foot.load for foot in feet]) + _LIGHT_LOAD / 2
    trust = [
        load / (load + _LIGHT_LOAD) / (1 + shear / (_FRICTION * load) ** 2) for _, _, load, shear in feet
    ]
    return trust, [foot.load > fair for foot in feet]


def _support_from_heights(feet: Sequence[_Foot], lowest_m: float) -> tuple[list[float], list[bool]]:
    lifts = [(foot.height_m - lowest_m) / _LIFTED_M for foot in feet]
    return [1 / (1 + lift * lift) ** 2 for lift in lifts], [lift < 0.4 for lift in lifts]


class _Velocity:
    """The Kalman filter for the IMU's velocity, in world axes."""

    def __init__(self) -> None:
        self.value = self.accel = self._bias = (0.0, 0.0, 0.0)
        self.variance = self.vertical_variance = 1.0

    def predict(self, dt_s: float, rotation: Floats, accel: Floats) -> None:
        (vx, vy, vz), bias = self.value, self._bias
        x, y, z = _to_world(rotation, accel[0] - bias[0], accel[1] - bias[1], accel[2] - bias[2])
        self.accel = x, y, z - go2.GRAVITY_M_S2
        self.value = vx + x * dt_s, vy + y * dt_s, vz + self.accel[2] * dt_s

    def correct(self, readings: Sequence[_Reading], rotation: Floats, bias_gain_per_s: float) -> None:
        (vx, vy, vz), total, vertical_total = self.value, 1 / self.variance, 1 / self.vertical_variance
        x = y = z = 0.0
        for (read_x, read_y, read_z), weight, vertical in readings:
            x, y, z = x + weight * (read_x - vx), y + weight * (read_y - vy), z + vertical * (read_z - vz)
            total, vertical_total = total + weight, vertical_total + vertical
        self.variance, self.vertical_variance = 1 / total, 1 / vertical_total
        x, y, z = x / total, y / total, z / vertical_total
        self.value = vx + x, vy + y, vz + z
        gain = bias_gain_per_s / (1 + (x * x + y * y + z * z) / _JOLT_M_S**2)
        (x, y, z), bias = _to_body(rotation, x, y, z), self._bias
        self._bias = bias[0] - gain * x, bias[1] - gain * y, bias[2] - gain * z


class _Robot:
    """One robot's odometry."""

    def __init__(self) -> None:
        self._velocity, self.footholds, self._fresh = _Velocity(), Footholds(), True
        self._x_m = self._y_m = self._z_m = self._false_climb_m_s = 0.0
        self._stance_s = [_REBOUND_S] * 4

    def update(
        self,
        dt_s: float,
        quat: Floats,
        gyro: Floats,
        q: Floats,
        dq: Floats,
        accel: Floats | None,
        tau: Floats | None,
    ) -> list[float]:
        """Gives the fields of `Estimate`, end to end."""
        rotation, velocity, footholds = _rotation(*quat), self._velocity, self.footholds
        feet = [_foot(leg, rotation, gyro, q, dq, tau) for leg in range(4)]
        lowest_m = min([foot.height_m for foot in feet])
        trunk_m = -sum([abs(up) * half_m for up, half_m in zip(rotation[6:], _HALF_TRUNK_M)])
        trust, down = _support_from_heights(feet, lowest_m) if tau is None else _support_from_forces(feet)
        if lying := trunk_m < lowest_m + _LYING_M:
            # A foot well above the trunk's underside pushes on nothing, whatever its motors do.
            trust = [share * (foot.height_m < trunk_m + _LYING_M) for foot, share in zip(feet, trust)]
            down = [bearing and share > 0 for bearing, share in zip(down, trust)]
        self._stance_s = [
            stance_s + dt_s if bearing and (tau is None or foot.load > _STANCE_LOAD) else 0.0
            for stance_s, bearing, foot in zip(self._stance_s, down, feet)
        ]

        if accel is not None:
            velocity.predict(dt_s, rotation, accel)
        misses = [math.dist(foot.velocity, velocity.value) for foot in feet]
        readings = self._weigh(dt_s, feet, trust, misses, accel is not None)
        # What lies on the ground, hangs in a harness or keeps its legs still moves only if the IMU stirs.
        calm = 0.0
        if lying or footholds.unsupported_s > _LONGEST_FLIGHT_S or sum(map(abs, dq)) < _STILL_RAD_S:
            calm = 1 / (1 + (math.hypot(*gyro) + math.hypot(*velocity.accel) / 2) ** 4)
            readings.append(((0.0, 0.0, 0.0), calm * dt_s / _REST_NOISE, calm * dt_s / _REST_NOISE))
            velocity.value = (*velocity.value[:2], velocity.value[2] - self._false_climb_m_s)
            self._false_climb_m_s = 0.0
        bias_gain_per_s = _BIAS_GAIN_PER_S + calm * _BIAS_GAIN_AT_REST_PER_S
        velocity.correct(readings, rotation, 0.0 if accel is None or self._fresh else bias_gain_per_s)

        (vx, vy, vz), (wx, wy, wz) = velocity.value, gyro
        turn = _to_world(rotation, wy * _IMU_Z_M, wz * _IMU_X_M - wx * _IMU_Z_M, -wy * _IMU_X_M)
        vx, vy, vz = vx - turn[0], vy - turn[1], vz - turn[2] - self._false_climb_m_s
        z_m = -min(lowest_m, trunk_m) if self._fresh else self._z_m + vz * dt_s
        soles_m = [
            z_m + foot.height_m if stance_s > _STANCE_S and miss < _STANCE_M_S else None
            for foot, stance_s, miss in zip(feet, self._stance_s, misses)
        ]
        too_high_m = footholds.update(dt_s, soles_m)
        if lying:  # While it tumbles it may be above the ground, but never below.
            too_high_m = z_m + min(lowest_m, trunk_m) - footholds.ground_m
            too_high_m = min(too_high_m, too_high_m * calm)
        drop_m = too_high_m * min(dt_s / _LEVELLING_S, 1.0)
        if footholds.level and not calm:  # What rebound is left reads as a steady descent.
            self._false_climb_m_s += (_CLIMB_GAIN_PER_S + _CLIMB_GAIN_PER_M * math.hypot(vx, vy)) * drop_m
        self._x_m, self._y_m, self._z_m = self._x_m + vx * dt_s, self._y_m + vy * dt_s, z_m - drop_m
        self._fresh = False
        return [*_to_body(rotation, vx, vy, vz), self._x_m, self._y_m, self._z_m, *down]

    def _weigh(
        self, dt_s: float, feet: Sequence[_Foot], trust: Floats, misses: Floats, inertial: bool
    ) -> list[_Reading]:
        """Let the filter's variance grow by a step, and weigh the velocity that each foot implies."""
        velocity, surprise = self._velocity, (min(misses) * max(trust)) ** 2
        growth = dt_s * (_DRIFT_WITH_ACCEL + _SURPRISE_PER_S * surprise if inertial else _DRIFT_WITHOUT)
        velocity.variance += growth
        velocity.vertical_variance += growth
        readings = []
        for foot, share, miss, stance_s in zip(feet, trust, misses, self._stance_s):
            weight = share * dt_s / _FOOT_NOISE
            vertical = weight * min(stance_s / _REBOUND_S, 1.0) ** 2 if inertial else weight
            weight /= 1 + miss * miss / (_SLIP_M_S**2 + velocity.variance / 2)
            vertical /= 1 + miss * miss / (_SLIP_M_S**2 + velocity.vertical_variance / 2)
            readings.append((foot.velocity, weight, vertical))
        return readings


class Estimator:
    """Tracks one robot, or with `count` a batch whose readings have a row for each."""

    def __init__(self, count: int | None = None) -> None:
        self._batched, self._robots = count is not None, [_Robot() for _ in range(count or 1)]

    def on_level_ground(self, row: int = 0) -> bool:
        return self._robots[row].footholds.level

    def reset(self, rows: Any = slice(None)) -> None:
        for row in np.atleast_1d(np.arange(len(self._robots))[rows]):
            self._robots[row] = _Robot()

    def update(
        self,
        dt_s: float,
        quat_wxyz: np.ndarray,
        gyro: np.ndarray,
        q: np.ndarray,
        dq: np.ndarray,
        accel: np.ndarray | None = None,
        tau: np.ndarray | None = None,
    ) -> Estimate:
        """Take in finite readings made `dt_s` after the last.

        `accel` is best the mean over that time: single readings miss the footfalls, or catch their peaks.
        Without it the estimate lags in flight, and without the motors' torques `tau`
        the lowest feet are taken to be down, which is wrong on stairs.
        """
        dt_s = float(dt_s)
        readings: list[Any] = [
            None if x is None else x.tolist() for x in (quat_wxyz, gyro, q, dq, accel, tau)
        ]
        if self._batched:
            robots = zip(self._robots, *(rows or [None] * len(self._robots) for rows in readings))
            table = np.array([each.update(dt_s, *own) for each, *own in robots])
        else:
            table = np.array(self._robots[0].update(dt_s, *readings))
        return Estimate(table[..., :3], table[..., 3:6], table[..., 6:])

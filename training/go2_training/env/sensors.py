"""What the robot's own sensors would read, in the units and frames of `RobotState`."""

from __future__ import annotations

from typing import Iterable, Mapping

from torch import Tensor

from go2_policy.arrays import like
from go2_policy.pipeline.sources import SOURCES, Scene, SourceSpec
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot.description import GRAVITY_M_S2
from go2_policy.robot.imu import accelerometer, imu_velocity
from go2_training.backends.base import Robots
from go2_training.env.map_errors import MapErrors
from go2_training.env.state import State

_GRAVITY_M_S2 = (0.0, 0.0, -GRAVITY_M_S2)


def acceleration(before: Robots, after: Robots, dt_s: float, gravity_offset: Tensor) -> Tensor:
    """The accelerometer over one physics step. With `before` the same as `after`, at rest."""
    start, end = (imu_velocity(x.quat_wxyz, x.lin_vel_world, x.gyro) for x in (before, after))
    gravity_m_s2 = gravity_offset + like(_GRAVITY_M_S2, end)
    return accelerometer(after.quat_wxyz, end - start, dt_s, gravity_m_s2).nan_to_num(0.0, 0.0, 0.0)


def sense(
    state: State, needs: Iterable[str], sources: Mapping[str, SourceSpec], map_errors: MapErrors | None = None
) -> Sensors:
    robots = state.robots
    sensors = Sensors(robots.quat_wxyz, robots.gyro, robots.q, robots.dq, gravity=state.gravity)
    for name in needs:
        if name in sources:
            scene = Scene(robots.position_m, robots.quat_wxyz, state.ground.height)
            if map_errors and SOURCES[name].map_points:
                scene = map_errors.scene(state)
            sensors.supply(name, SOURCES[name].simulate(scene, sources[name]))
        else:
            sensors.supply(name, getattr(state, name))
    return sensors

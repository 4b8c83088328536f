"""What the robot publishes beside `rt/lowstate`. The controller reads none of it; other programs may."""

from __future__ import annotations

from typing import Any

import numpy as np
from cyclonedds.idl import types

from go2_policy.link import layout, topics
from go2_policy.link.participant import Participant
from go2_policy.link.remote import Remote
from go2_policy.robot import joints
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.robot import SimulatedRobot

_SLOW_STATE_EVERY, _SPORT_EVERY = round(1 / 20 / STEP_S), round(1 / 50 / STEP_S)
_STANDING, _LYING, _DAMPING = 0, 5, 7  # SportModeState_.mode

_f32, _array = types.float32, topics.array
_Imu = topics.from_dtype(layout.LOW_STATE.dtype["imu_state"])
_Time = topics.struct("unitree_go", "TimeSpec_", sec=types.int32, nanosec=types.uint32)
_PathPoint = topics.struct(
    "unitree_go", "PathPoint_", t_from_start=_f32, x=_f32, y=_f32, yaw=_f32, vx=_f32, vy=_f32, vyaw=_f32
)
SportState = topics.struct(
    "unitree_go", "SportModeState_", stamp=_Time, error_code=types.uint32, imu_state=_Imu, mode=types.uint8,
    progress=_f32, gait_type=types.uint8, foot_raise_height=_f32, position=_array[_f32, 3], body_height=_f32,
    velocity=_array[_f32, 3], yaw_speed=_f32, range_obstacle=_array[_f32, 4],
    foot_force=_array[types.int16, 4], foot_position_body=_array[_f32, 12], foot_speed_body=_array[_f32, 12],
    path_point=_array[_PathPoint, 10],
)  # fmt: skip
Sticks = topics.struct(
    "unitree_go", "WirelessController_", lx=_f32, ly=_f32, rx=_f32, ry=_f32, keys=types.uint16
)


def _sport_state(robot: SimulatedRobot) -> Any:
    truth, goal, sensed = robot.truth(), robot.firmware.goal_rad, robot.sensors.fields
    mode = _DAMPING if goal is None else _LYING if np.array_equal(goal, joints.LYING_POSE_RAD) else _STANDING
    imu = sensed["imu_state"]
    return SportState(
        stamp=_Time(*divmod(round(truth.time_s * 1e9), 10**9)), error_code=0,
        imu_state=_Imu(*(imu[name].tolist() for name in imu.dtype.names)), mode=mode, progress=0.0,
        gait_type=0, foot_raise_height=0.0, position=truth.position_m.tolist(),
        body_height=truth.position_m[2], velocity=truth.lin_vel.tolist(), yaw_speed=truth.ang_vel[2],
        range_obstacle=[0.0] * 4, foot_force=sensed["foot_force"].tolist(), foot_position_body=[0.0] * 12,
        foot_speed_body=[0.0] * 12, path_point=[_PathPoint(*[0.0] * 7)] * 10,
    )  # fmt: skip


class SlowTopics:
    def __init__(self, participant: Participant, robot: SimulatedRobot) -> None:
        self._robot = robot
        self._state = participant.writer(topics.Channel("rt/lf/lowstate", topics.LOW_STATE.type))
        self._sport = participant.writer(topics.Channel("rt/sportmodestate", SportState))
        self._sticks = participant.writer(topics.Channel("rt/wirelesscontroller", Sticks))
        self._remote = Remote()

    def publish(self, states: list[bytes]) -> None:
        robot = self._robot
        if robot.steps % _SPORT_EVERY == 0 and robot.firmware.mode and self._sport.readers():
            self._sport.write(_sport_state(robot).serialize())
        if robot.steps % _SLOW_STATE_EVERY:
            return
        if states:
            self._state.write(states[-1])
        # Silent while the remote is untouched, after one message to say that it has been let go.
        before, now = self._remote, robot.live_remote() or Remote()
        if Remote() != before or Remote() != now:
            self._sticks.write(Sticks(now.lx, now.ly, now.rx, now.ry, int(now.keys)).serialize())
        self._remote = now

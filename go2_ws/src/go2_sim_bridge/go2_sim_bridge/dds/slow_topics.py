"""What the robot publishes beside `rt/lowstate`. The controller reads none of it; other programs may.

The `rt/lf/` topics are copies of the state and the sport state at 20 Hz. `rt/utlidar/range_info` has the
first three of the sport state's ranges.
"""

from __future__ import annotations

from cyclonedds.idl import types

from go2_policy.link import sport_state, topics
from go2_policy.link.participant import Participant, Writer
from go2_policy.wire.codec import decode_state
from go2_policy.wire.remote import Remote
from go2_sim_bridge.firmware.obstacles import ranges_m
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.robot import SimulatedRobot

_SLOW_STATE_EVERY, _SPORT_EVERY = round(1 / 20 / STEP_S), round(sport_state.PERIOD_S / STEP_S)

_f32 = types.float32
Sticks = topics.struct(
    "unitree_go", "WirelessController_", lx=_f32, ly=_f32, rx=_f32, ry=_f32, keys=types.uint16
)
_Point = topics.struct("geometry_msgs", "Point_", x=types.float64, y=types.float64, z=types.float64)
_Ranges = topics.struct("geometry_msgs", "PointStamped_", header=topics.Header, point=_Point)


class SlowTopics:
    def __init__(self, participant: Participant, robot: SimulatedRobot) -> None:
        self._robot = robot
        self._state = participant.writer(topics.Channel("rt/lf/lowstate", topics.LOW_STATE.type))
        self._sport = participant.writer(sport_state.CHANNEL)
        self._slow_sport = participant.writer(sport_state.SLOW_CHANNEL)
        self._ranges = participant.writer(topics.Channel("rt/utlidar/range_info", _Ranges))
        self._sticks = participant.writer(topics.Channel("rt/wirelesscontroller", Sticks))
        self._remote = Remote()

    def publish(self, states: list[bytes]) -> None:
        robot = self._robot
        if robot.steps % _SPORT_EVERY == 0:
            self._publish_sport(self._sport, states)
        if robot.steps % _SLOW_STATE_EVERY:
            return
        self._publish_sport(self._slow_sport, states)
        if robot.firmware.mode and self._ranges.readers():
            header = topics.Header(topics.Stamp(*divmod(round(robot.time_s * 1e9), 10**9)), "base_link")
            self._ranges.write(_Ranges(header, _Point(*ranges_m(robot.body)[:3].tolist())).serialize())
        if states:
            self._state.write(states[-1])
        # Silent while the remote is untouched, after one message to say that it has been let go.
        before, now = self._remote, robot.live_remote() or Remote()
        if Remote() != before or Remote() != now:
            self._sticks.write(Sticks(now.lx, now.ly, now.rx, now.ry, int(now.keys)).serialize())
        self._remote = now

    def _publish_sport(self, writer: Writer, states: list[bytes]) -> None:
        robot, firmware = self._robot, self._robot.firmware
        if firmware.mode and writer.readers() and states and (state := decode_state(states[-1])):
            truth = robot.truth()
            motion = truth.position_m, truth.lin_vel, ranges_m(robot.body).tolist()
            writer.write(sport_state.encode(truth.time_s, firmware.shown, firmware.moving, state, *motion))

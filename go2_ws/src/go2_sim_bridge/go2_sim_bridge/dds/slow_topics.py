"""What the robot publishes beside `rt/lowstate`. The controller reads none of it; other programs may."""

from __future__ import annotations

from cyclonedds.idl import types

from go2_policy.link import sport_state, topics
from go2_policy.link.participant import Participant
from go2_policy.wire.codec import decode_state
from go2_policy.wire.remote import Remote
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.robot import SimulatedRobot

_SLOW_STATE_EVERY, _SPORT_EVERY = round(1 / 20 / STEP_S), round(sport_state.PERIOD_S / STEP_S)

_f32 = types.float32
Sticks = topics.struct(
    "unitree_go", "WirelessController_", lx=_f32, ly=_f32, rx=_f32, ry=_f32, keys=types.uint16
)


class SlowTopics:
    def __init__(self, participant: Participant, robot: SimulatedRobot) -> None:
        self._robot = robot
        self._state = participant.writer(topics.Channel("rt/lf/lowstate", topics.LOW_STATE.type))
        self._sport = participant.writer(sport_state.CHANNEL)
        self._sticks = participant.writer(topics.Channel("rt/wirelesscontroller", Sticks))
        self._remote = Remote()

    def publish(self, states: list[bytes]) -> None:
        robot = self._robot
        wanted = robot.steps % _SPORT_EVERY == 0 and robot.firmware.mode and self._sport.readers()
        if wanted and states and (state := decode_state(states[-1])):
            truth, firmware = robot.truth(), robot.firmware
            motion = truth.position_m, truth.lin_vel
            self._sport.write(
                sport_state.encode(truth.time_s, firmware.shown, firmware.moving, state, *motion)
            )
        if robot.steps % _SLOW_STATE_EVERY:
            return
        if states:
            self._state.write(states[-1])
        # Silent while the remote is untouched, after one message to say that it has been let go.
        before, now = self._remote, robot.live_remote() or Remote()
        if Remote() != before or Remote() != now:
            self._sticks.write(Sticks(now.lx, now.ly, now.rx, now.ry, int(now.keys)).serialize())
        self._remote = now

"""Walks a square with unitree_sdk2py's SportClient alone. Prints the corners that it believes it reached."""

import json
import math
import sys

from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelSubscriber
from unitree_sdk2py.go2.sport.sport_client import SportClient
from unitree_sdk2py.idl.unitree_go.msg.dds_ import SportModeState_

ChannelFactoryInitialize(int(sys.argv[1]), "lo")
side_m, states, sport = (
    float(sys.argv[2]),
    ChannelSubscriber("rt/sportmodestate", SportModeState_),
    SportClient(),
)
states.Init()
sport.SetTimeout(30.0)
sport.Init()


def wait_for(mode):
    while (state := states.Read(60)).mode != mode:
        pass
    return state


states.Read(60)
assert sport.RecoveryStand() == 0
state = wait_for(1)
start, corners = state.position, []
for ahead, left in ((1, 0), (1, 1), (0, 1), (0, 0)):
    while True:
        x, y = start[0] + ahead * side_m - state.position[0], start[1] + left * side_m - state.position[1]
        if math.hypot(x, y) < 0.08:
            break
        turn = math.remainder(math.atan2(y, x) - state.imu_state.rpy[2], math.tau)
        sport.Move(min(0.8, 0.2 + 2 * math.hypot(x, y)) * (abs(turn) < 0.4), 0, max(-1.5, min(4 * turn, 1.5)))
        state = states.Read(60)
    corners.append([state.position[0] - start[0], state.position[1] - start[1]])
assert sport.StopMove() == 0 and sport.StandDown() == 0
wait_for(5)
print(json.dumps(corners))

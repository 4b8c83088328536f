"""From one state and the same targets, the trainer, `go2 check` and the bridge give the same torques."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.pipeline.torque import limit_target
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import TORQUE_LIMIT_NM
from go2_policy.robot.state import MotorCommand
from go2_policy.safety.gate import Gate
from go2_sim_bridge.physics.drives import Drives
from support.simulated import make
from support.training import PLAIN, make_env

STEP_S, DECIMATION, DELAY_MS = 0.002, 10, 6
KP, KD = np.full(12, 30.0), np.full(12, 0.8)
Q, DQ = np.array([0.0, 0.8, -1.7] * 4), np.array([0.0, 1.0, -9.0, 2.0, -16.0, 0.5] * 2)
# The first three let each one's memory fill. The last asks the first hip for 30 N·m.
TARGETS = Q + np.vstack(
    [np.zeros((3, 12)), np.random.default_rng(0).uniform(-0.7, 0.7, (12, 12)), np.eye(12)[0]]
)
# Its step of 5 ms falls between two of the physics.
NET = {"dt": 0.005, "kp": 30, "kd": 0.8, "layers": [{"weight": [[-12, -9, -3, -0.5, 0, 0]], "bias": [0]}]}
WEAK = (0.5, 1.0, 0.7) * 4


def trainer(net, strength):
    dynamics = {"delay_ms": DELAY_MS, "motor_strength": strength}
    changes = {"substeps": DECIMATION, "motors": {"net": net}, "policy": {"kp": 30, "kd": 0.8}}
    env = make_env(PLAIN, changes, {"randomization": {"dynamics": dynamics, "spread": 0}}, count=1)
    q, dq = (torch.tensor(x[None]).float() for x in (Q, DQ))
    for target in torch.tensor(TARGETS).float():
        env.motors.command(limit_target(target, q, dq, env.pipeline.kp, env.pipeline.kd))
        yield from (env.motors.torque(substep, q, dq)[0].numpy().copy() for substep in range(DECIMATION))


def check(net, strength):
    hardware = Hardware(dynamics=Dynamics(delay_ms=DELAY_MS, motor_strength=strength), actuator_net=net)
    drives = Drives(STEP_S, Q[None], KP, KD, hardware)
    for target in TARGETS.repeat(DECIMATION, 0):
        yield drives.torque(target, KP, Q[None], DQ[None])[0]


def bridge(net, strength):
    dynamics = Dynamics(delay_ms=DELAY_MS, motor_strength=strength)
    robot, link = make(dynamics, net and ActuatorNetSpec(**net), released=True)
    gate = Gate(link, load_limits())
    for target in TARGETS.repeat(DECIMATION, 0):
        robot.body.q[:], robot.body.dq[:] = Q, DQ
        gate.drive(MotorCommand.position(target, KP, KD), SimpleNamespace(q=Q, dq=DQ), TORQUE_LIMIT_NM)
        robot.step()
        yield robot.body.torque_nm.copy()


@pytest.mark.parametrize(
    ("net", "strength", "last_hip_nm"),
    [
        (None, (1.0,) * 12, 20.2),
        (None, WEAK, 10.1),
        (NET, (1.0,) * 12, 24 * 23.7 / 30),
        (NET, WEAK, 12 * 23.7 / 30),
    ],
    ids=["pd", "weak", "net", "weak net"],
)
def test_all_three_give_the_same_torques(net, strength, last_hip_nm):
    first, *others = (
        np.array(list(run(net, strength)))[3 * DECIMATION :] for run in (trainer, check, bridge)
    )
    assert first[-1, 0] == pytest.approx(last_hip_nm, abs=1e-3)
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-3)

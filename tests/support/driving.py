"""Steps an imported bundle on random readings."""

from types import SimpleNamespace

import numpy as np

from go2_policy import Command, RobotState

TWIST = np.array([0.4, -0.2, 0.3])


def drive(controller, to_sdk, pose, steps=8, **command):
    """Step on random readings, and yield them in the policy's joint order with the motors' command."""
    rng, action = np.random.default_rng(0), np.zeros(12)
    for _ in range(steps):
        pitch, gyro, lin_vel = rng.uniform(-0.3, 0.3), rng.normal(0, 0.4, 3), rng.normal(0, 0.4, 3)
        q, dq = np.array([0, 0.8, -1.5] * 4) + rng.normal(0, 0.05, 12), rng.normal(0, 1, 12)
        state = RobotState([np.cos(pitch / 2), 0, np.sin(pitch / 2), 0], gyro, q, dq, lin_vel)
        out = controller.step(state, Command(*TWIST, **command))
        gravity = np.array([np.sin(pitch), 0, -np.cos(pitch)])
        yield SimpleNamespace(
            gravity=gravity, gyro=gyro, lin_vel=lin_vel, q=q[to_sdk] - pose, dq=dq[to_sdk], action=action,
            moved=out.q[to_sdk] - pose, out=out,
        )  # fmt: skip
        action = controller.action.copy()


def same(got, *expected):
    np.testing.assert_allclose(got, np.concatenate(expected), atol=2e-5)

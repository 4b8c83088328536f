"""A 3 kg arm, and the trunk that carries it, worked out by hand."""

import numpy as np

from go2_policy.robot.dynamics import Dynamics

ARM = Dynamics(payloads=[{"mass_kg": 3, "position_m": [0.08, 0, 0.10], "size_m": [0.3, 0.1, 0.08]}])

MASS_KG = 9.921  # The bare trunk has 6.921, at (0.021112, 0, -0.005366).
COM_M = (0.038919, 0.0, 0.026496)
# The trunk's own, the box's (0.0041, 0.0241, 0.025), and that of their reduced mass, 2.09283 kg,
# at the distance between their centres, (0.058888, 0, 0.105366).
INERTIA_KG_M2 = (
    (0.02448 + 0.0041 + 0.023235, 0.000122, 0.001485 - 0.012986),
    (0.000122, 0.098077 + 0.0241 + 0.030492, -0.000031),
    (0.001485 - 0.012986, -0.000031, 0.107 + 0.025 + 0.007258),
)


def assert_is_the_trunk_with_the_arm(mass_kg, com_m, inertia_kg_m2):
    np.testing.assert_allclose(mass_kg, MASS_KG, atol=1e-5)
    np.testing.assert_allclose(com_m, COM_M, atol=2e-6)
    np.testing.assert_allclose(inertia_kg_m2, INERTIA_KG_M2, atol=2e-6)


def assert_carries_the_arm(model):
    """`model` is a compiled MuJoCo model."""
    import mujoco

    trunk, axes = model.body("base_link"), np.zeros(9)
    mujoco.mju_quat2Mat(axes, trunk.iquat)
    axes = axes.reshape(3, 3)
    assert_is_the_trunk_with_the_arm(trunk.mass, trunk.ipos, axes * trunk.inertia @ axes.T)

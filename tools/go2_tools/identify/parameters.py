"""What a fit may vary, as one vector, and how far each value is expected to stray."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from go2_policy.robot.description import ROTOR_INERTIA_KG_M2
from go2_sim_bridge.physics.model import JOINT_DAMPING, JOINT_FRICTION_NM


class Quantity(NamedTuple):
    """`kind_std` is the expected spread between hips, thighs and knees, and `joint_std` between legs."""

    nominal: float
    kind_std: float
    joint_std: float
    nudge: float
    low: float
    high: float


# The last three go into no file. They are fitted so that the errors of the others allow for them.
QUANTITIES = {
    "joint_friction_nm": Quantity(JOINT_FRICTION_NM, 0.5, 0.2, 0.02, 0.0, 5.0),
    "joint_damping": Quantity(JOINT_DAMPING, 0.25, 0.02, 0.01, 0.0, 5.0),
    "rotor_inertia_kg_m2": Quantity(ROTOR_INERTIA_KG_M2, 0.015, 0.0, 0.0005, 0.001, 0.2),
    "motor_strength": Quantity(1.0, 0.3, 0.1, 0.02, 0.05, 2.0),
    "link_mass_share": Quantity(1.0, 0.02, 0.0, 0.02, 0.5, 2.0),
    "torque_offset_nm": Quantity(0.0, 0.02, 0.03, 0.02, -0.5, 0.5),
    "load_friction_share": Quantity(0.0, 0.03, 0.0, 0.02, -0.3, 0.3),
}
STORED = tuple(QUANTITIES)[:4]
SHIFT = 12 * len(QUANTITIES)
"""The place of the last value: how much later than logged the motors' input acts, in seconds."""
_SHIFT_NUDGE_S = 0.001
_CALF_MASS_STD, _JOLTS_KG_M2 = 0.035, 0.002
_GAINS_STD = 0.08  # Real motors have reported 0.84 to 0.96 of the PD law's torque.
_STICTION_S_RAD = 0.025  # Friction that falls with speed passes for less damping, by about this much of it.


def _each(field: str, shift: float) -> np.ndarray:
    return np.append(np.repeat([getattr(quantity, field) for quantity in QUANTITIES.values()], 12), shift)


NOMINAL, LOW, HIGH = _each("nominal", 0.0), _each("low", -0.03), _each("high", 0.15)
NUDGES = _each("nudge", _SHIFT_NUDGE_S)
# The legs do not feel each other, so one trial changes the same joint of all four.
TRIAL_OF = np.append(np.arange(SHIFT) // 12 * 3 + np.arange(SHIFT) % 3, SHIFT // 4)
TRIALS = np.vstack([0 * NUDGES, (np.arange(TRIAL_OF.max() + 1)[:, None] == TRIAL_OF) * NUDGES])


def where(name: str) -> slice:
    start = 12 * list(QUANTITIES).index(name)
    return slice(start, start + 12)


def prior_basis(shift_std_s: float, with_torques: bool) -> np.ndarray:
    """The vector's expected spread, as this matrix times independent numbers of spread 1.

    A leg whose masses and torques are all larger by one factor moves just the same. So one value is held,
    to measure the others against: the calf's mass, or in a log without torques the motors' strength.
    """
    columns = [shift_std_s * np.eye(SHIFT + 1)[:, SHIFT:]]
    for name, quantity in QUANTITIES.items():
        own = np.eye(SHIFT + 1)[:, where(name)]
        if name == "link_mass_share":
            own = own * ([1, 1, 0] * 4 if with_torques else 5)
        elif name == "motor_strength":
            own = own * with_torques
        columns += [quantity.kind_std * own @ np.tile(np.eye(3), (4, 1)), quantity.joint_std * own]
    basis = np.hstack(columns)
    return basis[:, basis.any(0)]


def sparse_covariance() -> np.ndarray:
    """The trunk's jolts between a sparse log's rows pass for some inertia, in each kind of joint."""
    changes = np.eye(SHIFT + 1)[:, where("rotor_inertia_kg_m2")] @ np.tile(np.eye(3), (4, 1))
    return _JOLTS_KG_M2**2 * changes @ changes.T


def model_covariance(values: np.ndarray, unexplained: np.ndarray, with_torques: bool) -> np.ndarray:
    """Errors that more of the same log would not shrink. `unexplained` is a share for each kind of joint."""
    stored = values * (np.arange(len(values)) < 12 * len(STORED))
    changes = [stored * (_CALF_MASS_STD if with_torques else _GAINS_STD)]
    for kind, share in enumerate(unexplained):
        own = np.arange(len(values)) % 3 == kind
        sticking = np.zeros_like(values)
        sticking[where("joint_damping")] = _STICTION_S_RAD * values[where("joint_friction_nm")]
        changes += [own * stored * share / 2, own * sticking]
    return np.transpose(changes) @ changes

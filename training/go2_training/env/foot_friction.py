"""A rubber foot resists twisting and rolling, which a point contact does not.

Applied as moments, once a policy step: MuJoCo's own six-axis contacts take three times as long to solve.
"""

from __future__ import annotations

import torch
from torch import Tensor

from go2_training.backends.base import FEET
from go2_training.env.state import State

# The moments fade out below these speeds, or holding them for a whole step would reverse the motion.
_TWISTING_RAD_S, _ROLLING_RAD_S = 0.2, 0.5
_MAX_LOAD_N = 110.0  # A landing's spike is over long before the step is.


def foot_moments(state: State, torsion_m: Tensor, rolling_m: Tensor) -> Tensor:
    """In the world frame, (N, 4, 3). The coefficients, (N, 1), are moments for each newton of load."""
    hip_rad, dq = state.robots.q[:, 0::3], state.robots.dq.view(-1, 4, 3)
    bending = dq[..., 1] + dq[..., 2]
    in_trunk = torch.stack([dq[..., 0], bending * hip_rad.cos(), bending * hip_rad.sin()], -1)
    spin = (in_trunk + state.robots.gyro[:, None]) @ state.rotation.transpose(1, 2)
    rolling = spin[..., :2] / spin[..., :2].norm(dim=-1, keepdim=True).clamp(min=_ROLLING_RAD_S)
    twisting = (spin[..., 2:] / _TWISTING_RAD_S).clamp(-1, 1)
    load_n = state.forces_n[:, FEET, 2:].clamp(0, _MAX_LOAD_N)
    return -load_n * torch.cat([rolling_m[..., None] * rolling, torsion_m[..., None] * twisting], -1)

"""The one description of the Go2: a table of links, from Unitree's published dimensions and inertias.

The URDF, the MuJoCo model and the leg kinematics are all made from it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

from go2_policy.robot.joints import LEGS

Vec3 = Tuple[float, float, float]

GRAVITY_M_S2 = 9.81
BASE_LINK = "base_link"
IMU_POSITION_M = (-0.02557, 0.0, 0.04232)
HIP_X_M, HIP_Y_M = 0.1934, 0.0465
THIGH_OFFSET_Y_M = 0.0955
THIGH_LENGTH_M = CALF_LENGTH_M = 0.213
FOOT_RADIUS_M = 0.022
ROTOR_INERTIA_KG_M2 = 0.01
FRONT_SIGNS = (1.0, 1.0, -1.0, -1.0)
LEFT_SIGNS = (-1.0, 1.0, -1.0, 1.0)


@dataclass(frozen=True)
class Shape:
    """A box (size is x, y, z), a cylinder along z (radius, length) or a sphere (radius), in metres."""

    name: str
    kind: str
    size_m: tuple[float, ...]
    position_m: Vec3 = (0.0, 0.0, 0.0)
    rpy_rad: Vec3 = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Link:
    """A rigid body, and the joint `<name>_joint` that carries it; without an axis the joint is fixed."""

    name: str
    parent: str | None
    origin_m: Vec3
    axis: Vec3 | None = None
    mass_kg: float = 0.0
    com_m: Vec3 = (0.0, 0.0, 0.0)
    inertia_kg_m2: tuple[float, ...] = (0.0,) * 6  # xx, yy, zz, xy, xz, yz about the centre of mass
    shapes: tuple[Shape, ...] = ()


def _leg(leg: str, front: float, left: float) -> tuple[Link, ...]:
    """One leg, as the front left one mirrored."""
    hip = Link(
        f"{leg}_hip", BASE_LINK, (front * HIP_X_M, left * HIP_Y_M, 0.0), (1.0, 0.0, 0.0),
        0.678, (front * -0.0054, left * 0.00194, -0.000105),
        (4.8e-4, 8.84e-4, 5.96e-4, front * left * -3.01e-6, front * 1.11e-6, left * -1.42e-6),
        (Shape(f"{leg}_hip", "cylinder", (0.046, 0.04), (0.0, left * 0.08, 0.0), (1.5708, 0.0, 0.0)),),
    )  # fmt: skip
    thigh = Link(
        f"{leg}_thigh", hip.name, (0.0, left * THIGH_OFFSET_Y_M, 0.0), (0.0, 1.0, 0.0),
        1.152, (-0.00374, left * -0.0223, -0.0327),
        (5.84e-3, 5.8e-3, 1.03e-3, left * 8.72e-5, -2.89e-4, left * 8.08e-4),
        (Shape(f"{leg}_thigh", "box", (0.034, 0.0245, 0.213), (0.0, 0.0, -0.1065)),),
    )  # fmt: skip
    calf = Link(
        f"{leg}_calf", thigh.name, (0.0, 0.0, -THIGH_LENGTH_M), (0.0, 1.0, 0.0),
        0.2404, (0.0063, left * -0.00062, -0.1411),  # With the foot's rubber.
        (1.459e-3, 1.485e-3, 5.32e-5, 0.0, 8.0e-6, left * -7.0e-6),
        (Shape(f"{leg}_calf", "cylinder", (0.012, 0.17), (0.012, 0.0, -0.088), (0.0, -0.12, 0.0)),),
    )  # fmt: skip
    foot = Link(
        f"{leg}_foot", calf.name, (0.0, 0.0, -CALF_LENGTH_M), None,
        0.001, inertia_kg_m2=(2e-7, 2e-7, 2e-7, 0.0, 0.0, 0.0),  # PhysX wants a mass on every body.
        shapes=(Shape(f"{leg}_foot", "sphere", (FOOT_RADIUS_M,)),),
    )  # fmt: skip
    return hip, thigh, calf, foot


_TRUNK = Link(
    BASE_LINK, None, (0.0, 0.0, 0.0), None,
    6.921, (0.021112, 0.0, -0.005366), (0.02448, 0.098077, 0.107, 1.2166e-4, 1.4849e-3, -3.12e-5),
    (
        Shape("trunk", "box", (0.3762, 0.0935, 0.114)),
        Shape("head", "cylinder", (0.05, 0.09), (0.285, 0.0, 0.01)),
        Shape("lidar", "sphere", (0.047,), (0.293, 0.0, -0.06)),
    ),
)  # fmt: skip

LINKS: tuple[Link, ...] = (
    _TRUNK,
    Link("imu_link", BASE_LINK, IMU_POSITION_M),
    *(link for leg in zip(LEGS, FRONT_SIGNS, LEFT_SIGNS) for link in _leg(*leg)),
)
"""Every link, parents first, and the moving ones in the SDK's joint order."""

MASS_KG = sum(link.mass_kg for link in LINKS)

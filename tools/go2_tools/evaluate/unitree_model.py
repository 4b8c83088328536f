"""Unitree's own description of the Go2, from the package example-robot-data. No training uses it.

It is a kilogram heavier than ours and collides by meshes. Its joints and feet are given the friction of
Unitree's MuJoCo model, which the URDF has no words for. Only MuJoCo resists a foot's twisting and rolling.
"""

from __future__ import annotations

import xml.etree.ElementTree as ET

import mujoco

from go2_policy.errors import MissingExtraError
from go2_policy.robot import description, joints
from go2_policy.robot.meshes import mesh_folder

_PACKAGE = "package://example-robot-data/robots/go2_description"
_FOOT_FRICTION = (0.8, 0.02, 0.01)  # Sliding, twisting and rolling.


def _urdf() -> str:
    visuals = mesh_folder()
    if visuals is None:
        raise MissingExtraError("example-robot-data", "meshes")
    text = (visuals.parent / "urdf" / "go2.urdf").read_text()
    robot = ET.fromstring(text.replace('"base"', f'"{description.BASE_LINK}"'))
    for mesh in robot.iter("mesh"):
        mesh.set("filename", mesh.get("filename", "").replace(_PACKAGE, str(visuals.parent)))
    # MuJoCo numbers the joints as the file lists them, and we need the SDK's order.
    robot[:] = sorted(robot, key=lambda x: ("", *joints.LEGS).index(_leg(x.get("name", ""))))
    ET.SubElement(ET.SubElement(robot, "mujoco"), "compiler", strippath="false", discardvisual="true")
    return ET.tostring(robot, encoding="unicode")


def _leg(name: str) -> str:
    return name[:2] if name[:2] in joints.LEGS else ""


def unitree_robot(engine: str = "mujoco") -> mujoco.MjSpec:
    """With the names of bodies, sites and motors that `add_robot` gives."""
    spec = mujoco.MjSpec.from_string(_urdf())
    if engine == "mujoco":
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 100
    trunk = spec.body(description.BASE_LINK)
    trunk.add_freejoint()
    trunk.add_site(name="imu_link", pos=description.IMU_POSITION_M)
    for name in joints.JOINT_NAMES:
        joint = spec.joint(name)
        joint.armature, joint.damping[0], joint.frictionloss = 0.01, 0.1, 0.2
        spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    for geom in spec.geoms:
        geom.priority, geom.conaffinity = 1, 0  # Convex hulls of neighbouring parts overlap.
    for leg in joints.LEGS:
        spec.body(f"{leg}_calf").add_site(name=f"{leg}_foot", pos=(0, 0, -description.CALF_LENGTH_M))
        for geom in spec.body(f"{leg}_foot").geoms:
            geom.condim, geom.friction = 6 if engine == "mujoco" else 3, _FOOT_FRICTION
    return spec

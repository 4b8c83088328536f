"""The description as URDF, for ROS and Isaac Gym."""

from __future__ import annotations

import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Iterable

from go2_policy.robot import joints
from go2_policy.robot.description import LINKS, Link, Shape
from go2_policy.robot.meshes import VISUALS, mesh_folder


def _text(values: Iterable[float]) -> str:
    return " ".join(f"{value:.8g}" for value in values)


def _add_shape(link: ET.Element, role: str, shape: Shape) -> ET.Element:
    element = ET.SubElement(link, role, name=shape.name if role == "collision" else f"{shape.name}_visual")
    ET.SubElement(element, "origin", xyz=_text(shape.position_m), rpy=_text(shape.rpy_rad))
    size = {"size": _text(shape.size_m)}
    if shape.kind != "box":
        size = dict(zip(("radius", "length"), map(str, shape.size_m)))
    ET.SubElement(ET.SubElement(element, "geometry"), shape.kind, size)
    return element


def _add_link(robot: ET.Element, link: Link, meshes: Path | None) -> None:
    element = ET.SubElement(robot, "link", name=link.name)
    if link.mass_kg:
        inertial = ET.SubElement(element, "inertial")
        ET.SubElement(inertial, "origin", xyz=_text(link.com_m))
        ET.SubElement(inertial, "mass", value=str(link.mass_kg))
        axes = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
        ET.SubElement(inertial, "inertia", dict(zip(axes, map(str, link.inertia_kg_m2))))
    for shape in link.shapes:
        _add_shape(element, "collision", shape)
        if meshes is None:
            ET.SubElement(_add_shape(element, "visual", shape), "material", name="shell")
    for name, file, z_m, rpy_rad in VISUALS:
        if meshes and name == link.name:
            visual = ET.SubElement(element, "visual")
            ET.SubElement(visual, "origin", xyz=_text((0, 0, z_m)), rpy=_text(rpy_rad))
            ET.SubElement(
                ET.SubElement(visual, "geometry"), "mesh", filename=(meshes / f"{file}.dae").as_uri()
            )


def _add_joint(robot: ET.Element, link: Link, parent: str) -> None:
    name = f"{link.name}_joint"
    joint = ET.SubElement(robot, "joint", name=name, type="revolute" if link.axis else "fixed")
    ET.SubElement(joint, "parent", link=parent)
    ET.SubElement(joint, "child", link=link.name)
    ET.SubElement(joint, "origin", xyz=_text(link.origin_m))
    if link.axis:
        slot = joints.JOINT_NAMES.index(name)
        limits = {
            "lower": joints.Q_MIN_RAD,
            "upper": joints.Q_MAX_RAD,
            "effort": joints.TORQUE_LIMIT_NM,
            "velocity": joints.SPEED_LIMIT_RAD_S,
        }
        ET.SubElement(joint, "axis", xyz=_text(link.axis))
        ET.SubElement(joint, "limit", {key: str(values[slot]) for key, values in limits.items()})
    elif link.shapes:
        joint.set("dont_collapse", "true")  # Isaac Gym then reports the feet's contacts by themselves.


def urdf(trunk: Link = LINKS[0], meshes: bool = False) -> str:
    """With `meshes` it names their files on this computer, where they are installed."""
    folder = mesh_folder() if meshes else None
    robot = ET.Element("robot", name="go2")
    ET.SubElement(ET.SubElement(robot, "material", name="shell"), "color", rgba="0.7 0.72 0.78 1")
    for link in (trunk, *LINKS[1:]):
        _add_link(robot, link, folder)
        if link.parent:
            _add_joint(robot, link, link.parent)
    return ET.tostring(robot, encoding="unicode")

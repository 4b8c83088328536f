"""A URDF, and the ground, as MJCF."""

import xml.etree.ElementTree as ET

import numpy as np


def _numbers(element, name):
    return np.array(element.get(name).split(), float)


def _text(values):
    return " ".join(map(str, np.ravel(values)))


def robot(path, collapse_fixed_joints):
    """The root body, and each joint's limits. Bodies go depth first, siblings by name, as in Isaac Gym."""
    urdf = ET.parse(path).getroot()
    links = {link.get("name"): link for link in urdf.findall("link")}
    joints = {joint.find("child").get("link"): joint for joint in urdf.findall("joint")}
    limits = {}

    def body(name):
        element, joint = ET.Element("body", name=name), joints.get(name)
        if joint is None:
            ET.SubElement(element, "freejoint")
        else:
            element.set("pos", joint.find("origin").get("xyz"))
        if joint is not None and joint.get("type") == "revolute":
            limit = limits[joint.get("name")] = joint.find("limit").attrib
            axis, span = joint.find("axis").get("xyz"), f"{limit['lower']} {limit['upper']}"
            ET.SubElement(element, "joint", name=joint.get("name"), axis=axis, range=span)
        _fill(element, links[name])
        for child, joint in sorted(joints.items()):
            if joint.find("parent").get("link") != name:
                continue
            if collapse_fixed_joints and joint.get("type") == "fixed" and not joint.get("dont_collapse"):
                assert len(links[child]) == 0, "the stand-in collapses only empty links"
            else:
                element.append(body(child))
        return element

    (root,) = set(links) - set(joints)
    return body(root), limits


def _fill(body, link):
    for inertial in link.findall("inertial"):
        moments = inertial.find("inertia")
        inertia = " ".join(moments.get(name) for name in ("ixx", "iyy", "izz", "ixy", "ixz", "iyz"))
        position, mass = inertial.find("origin").get("xyz"), inertial.find("mass").get("value")
        ET.SubElement(body, "inertial", pos=position, mass=mass, fullinertia=inertia)
    for collision in link.findall("collision"):
        origin, (shape,) = collision.find("origin"), collision.find("geometry")
        if shape.tag == "box":
            size = _numbers(shape, "size") / 2
        else:
            size = [float(shape.get("radius")), float(shape.get("length", 0)) / 2]
        pose = {"pos": origin.get("xyz"), "euler": origin.get("rpy")}
        ET.SubElement(body, "geom", pose, type=shape.tag, size=_text(size), priority="1")


def box(size, options):
    """A fixed one is a mocap body, so that it can be placed."""
    body = ET.Element("body", mocap=str(options.fix_base_link).lower())
    if not options.fix_base_link:
        ET.SubElement(body, "freejoint")
    priority = "0" if options.fix_base_link else "2"
    ET.SubElement(
        body,
        "geom",
        type="box",
        size=_text(np.divide(size, 2)),
        density=str(options.density),
        priority=priority,
    )
    return body


def plane(normal):
    return [ET.Element("geom", type="plane", size="0 0 1", zaxis=_text(normal))]


def mesh(vertices, triangles, name):
    """MuJoCo collides no concave mesh, so this takes one apart: into a regular grid, and boxes."""
    piece = np.arange(len(vertices))
    while (piece[triangles].min(1) != piece[triangles].max(1)).any():
        np.minimum.at(piece, triangles, piece[triangles].min(1, keepdims=True))
        piece = piece[piece]
    elements = []
    for label in np.unique(piece):
        points = vertices[piece == label].astype(float)
        low, high = points.min(0), points.max(0)
        centre, half = (low + high) / 2, (high - low) / 2
        corners = vertices[triangles[piece[triangles[:, 0]] == label]]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        outwards = corners.mean(1) - centre if len(points) == 8 else (0, 0, 1)
        assert ((normals * outwards).sum(1) > 0).all(), "PhysX collides only with a triangle's front"
        if len(points) == 8:
            elements.append(ET.Element("geom", type="box", pos=_text(centre), size=_text(half)))
            continue
        heights = points[np.lexsort((points[:, 0], -points[:, 1])), 2]  # MJCF lists rows from the top.
        shape = {"nrow": str(len(set(points[:, 1]))), "ncol": str(len(set(points[:, 0])))}
        size = _text([*half[:2], max(2 * half[2], 1e-6), 1])
        elements.append(ET.Element("hfield", shape, name=name, size=size, elevation=_text(heights)))
        elements.append(ET.Element("geom", type="hfield", hfield=name, pos=_text([*centre[:2], low[2]])))
    return elements


def world(body, ground=(), self_collision=False, boxes=()):
    root = ET.fromstring(
        '<mujoco><compiler angle="radian" eulerseq="XYZ"/><size memory="1M"/><asset/><worldbody/></mujoco>'
    )
    for geom in body.iter("geom"):
        geom.set("conaffinity", str(int(self_collision)))
    for element in (*ground, body, *boxes):
        root.find("asset" if element.tag == "hfield" else "worldbody").append(element)
    return ET.tostring(root, encoding="unicode")

"""An ONNX export of MuJoCo Playground's joystick task. Each Go2 port has a model and gains of its own."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from go2_policy.errors import Go2Error
from go2_policy.files import MAX_YAML_BYTES, read_bytes
from go2_training.importers.source import GYM_JOINTS, Import, unknown_robot

OUTPUT = "continuous_actions"
_TERMS = ("lin_vel", "ang_vel", "gravity", "joint_pos", "joint_vel", "last_action", "commands")
_SETTINGS = {"dt": "ctrl_dt", "kp": "Kp", "kd": "Kd", "action_scale": "action_scale"}
_USUAL = {"dt": 0.02, "kp": 35, "kd": 0.5, "action_scale": 0.5}


def _port(task: Path) -> dict[str, Any]:
    """From the task's source, as text. It observes in the model's order, and acts in the actuators'."""
    code = read_bytes(task / "joystick.py", MAX_YAML_BYTES).decode(errors="replace")
    spec: dict[str, Any] = {
        key: float(re.findall(rf"\b{x}=([\d.]+),", code)[0]) for key, x in _SETTINGS.items()
    }
    scene, model = (
        ElementTree.fromstring(read_bytes(task / "xmls" / name, MAX_YAML_BYTES))
        for name in ("scene_mjx_feetonly_flat_terrain.xml", "go2_mjx_feetonly.xml")
    )
    observed = [
        joint.attrib["name"]
        for joint in model.findall("worldbody//joint[@name]")
        if joint.get("type") != "free"
    ]
    driven = [actuator.attrib["joint"] for actuator in model.findall("actuator/*")]
    home = list(map(float, scene.findall("keyframe/key[@name='home']")[0].attrib["qpos"].split()[7:]))
    terms: dict[str, dict[str, Any]] = {name: {"name": name} for name in _TERMS}
    if observed != driven:
        center = [angle - home[driven.index(name)] for name, angle in zip(observed, home)]
        terms["joint_pos"].update(fields=observed, center=center)
        terms["joint_vel"].update(fields=observed)
    return {
        **spec,
        "joint_names": driven,
        "default_pose": home,
        "observation": {"terms": list(terms.values())},
    }


def read(path: Path) -> Import:
    unknown = unknown_robot(path, path.name)
    tasks = (folder / "_src" / "locomotion" / "go2" for folder in path.resolve().parents)
    if task := next(filter(Path.is_dir, tasks), None):
        try:
            notes = [f"the settings are the defaults in {'/'.join(task.parts[-3:])}, beside the network"]
            return Import("MuJoCo Playground", _port(task), path, notes=notes, unknown=unknown)
        except (Go2Error, LookupError, ValueError, ElementTree.ParseError):
            pass
    unknown.update(_USUAL, joint_names=GYM_JOINTS, default_pose="the model's keyframe `home`")
    spec = {"observation": {"terms": [{"name": name} for name in _TERMS]}}
    return Import("MuJoCo Playground", spec, path, unknown=unknown)

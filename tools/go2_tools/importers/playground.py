"""An ONNX export of MuJoCo Playground's joystick task. Each Go2 port has a model and gains of its own."""

from __future__ import annotations

import ast
import contextlib
import re
from pathlib import Path
from typing import Any

from go2_policy.errors import Go2Error
from go2_tools.importers import scripts
from go2_tools.importers.accounting import unread
from go2_tools.importers.source import GYM_JOINTS, TODO, Import, unknown_robot

OUTPUT = "continuous_actions"
_TERMS = ("lin_vel", "ang_vel", "gravity", "joint_pos", "joint_vel", "last_action", "commands")
_SETTINGS = {"dt": "ctrl_dt", "kp": "Kp", "kd": "Kd", "action_scale": "action_scale"}
_HARMLESS = "sim_dt episode_length soft_joint_pos_limit_factor (pert|command)_config impl n.*max"
_USUAL = {"dt": 0.02, "kp": 35, "kd": 0.5, "action_scale": 0.5}


def _port(source: Import, task: Path) -> None:
    """From the task's source, as text. It observes in the model's order, and acts in the actuators'."""
    import mujoco  # Isaac Gym's Python has none.

    script = task / "joystick.py"
    code, tree = scripts.parse(script)
    calls = [
        x for x in ast.walk(tree) if isinstance(x, ast.Call) and "ctrl_dt" in [k.arg for k in x.keywords]
    ]
    config = {str(x.arg): ast.get_source_segment(code, x.value) or "" for x in calls[0].keywords}
    spec: dict[str, Any] = {key: float(config[theirs]) for key, theirs in _SETTINGS.items()}
    if tops := re.search(r"\ba=\[([\d., ]+)\]", config.get("command_config", "")):
        speeds = map(float, tops[1].split(","))
        spec["commands"] = {"ranges": {name: (-x, x) for name, x in zip(("vx", "vy", "yaw_rate"), speeds)}}
    model = mujoco.MjSpec.from_file(str(task / "xmls" / "scene_mjx_feetonly_flat_terrain.xml"))
    observed = [joint.name for joint in model.joints if joint.type != mujoco.mjtJoint.mjJNT_FREE]
    driven = [actuator.target for actuator in model.actuators]
    home = list({key.name: key for key in model.keys}["home"].qpos)[7:]
    # The task makes Kd the joints' damping, and leaves the actuators their own.
    spec["kd"] = [spec["kd"] + max(-float(actuator.biasprm[2]), 0.0) for actuator in model.actuators]
    if all(actuator.ctrlrange.any() for actuator in model.actuators):
        spec["target_clip"] = [actuator.ctrlrange.tolist() for actuator in model.actuators]
    terms: list[dict[str, Any]] = [
        {"name": f"{TODO} {text}" if re.search("[*/]", text) else scripts.term_of(text)}
        for text in scripts.observations(script)[0]
    ]
    for term in (term for term in terms if term["name"].startswith("joint_") and observed != driven):
        term["fields"] = observed
        if term["name"] == "joint_pos":
            term["center"] = [angle - home[driven.index(name)] for name, angle in zip(observed, home)]
    if any(TODO in term["name"] for term in terms):
        source.unknown["observation.terms"] = terms
    source.spec = {**spec, "joint_names": driven, "default_pose": home, "observation": {"terms": terms}}
    fine = " ".join([*_SETTINGS.values(), _HARMLESS])
    source.unread = unread(script, "", config, fine, action_repeat="1", history_len="1")
    source.notes.append(f"the settings are the defaults in {'/'.join(script.parts[-4:])}, beside the network")


def read(path: Path) -> Import:
    source = Import("MuJoCo Playground", {}, path, unknown=unknown_robot(path, path.name))
    tasks = (folder / "_src" / "locomotion" / "go2" for folder in path.resolve().parents)
    if task := next(filter(Path.is_dir, tasks), None):
        with contextlib.suppress(Go2Error, LookupError, ValueError):
            _port(source, task)
            return source
    source.unknown.update(_USUAL, joint_names=GYM_JOINTS, default_pose="the model's keyframe `home`")
    source.spec = {"observation": {"terms": [{"name": name} for name in _TERMS]}}
    return source

"""A run folder of Isaac Lab: params/env.yaml and params/agent.yaml, with their Python tags read as data."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_training.importers.source import (
    ISAAC_LAB_JOINTS,
    TODO,
    Import,
    newest_checkpoint,
    oldest_first,
    read_foreign_yaml,
    unknown_robot,
)

# Its package has been omni.isaac.orbit, omni.isaac.lab and isaaclab.
_STOCK = re.compile(r"(?:omni\.isaac\.\w+|isaaclab)\.envs\.mdp\.[\w.]+:(\w+)")
_TERMS = {
    "base_lin_vel": "lin_vel", "base_ang_vel": "ang_vel", "projected_gravity": "gravity",
    "generated_commands": "commands", "joint_pos_rel": "joint_pos", "joint_pos": "joint_pos",
    "joint_vel_rel": "joint_vel", "joint_vel": "joint_vel", "last_action": "last_action",
    "height_scan": "height_scan",
}  # fmt: skip
_RANGES = {"vx": "lin_vel_x", "vy": "lin_vel_y", "yaw_rate": "ang_vel_z"}
_MOST_POINTS = 64  # Along one side of a height scan.


def _stock(name: Any) -> str | None:
    found = _STOCK.fullmatch(str(name))
    return found[1] if found else None


def _joints(patterns: Any, preserve_order: bool = False) -> list[str]:
    """In the articulation's order, which is breadth first, or else in that of the patterns."""
    patterns = [patterns] if isinstance(patterns, str) else patterns or [".*"]
    names = [name for pattern in patterns for name in ISAAC_LAB_JOINTS if re.fullmatch(pattern, name)]
    return names if preserve_order else sorted(names, key=ISAAC_LAB_JOINTS.index)


def _by_joint(value: Any, names: Sequence[str], otherwise: Any) -> list[Any]:
    """`value` is one for all, or a mapping from patterns."""
    if not isinstance(value, dict):
        return [otherwise if value is None else value] * len(names)
    return [next((x for key, x in value.items() if re.fullmatch(key, name)), otherwise) for name in names]


def _height_scan(source: Import, term: dict[str, Any], params: dict[str, Any], scene: dict[str, Any]) -> bool:
    sensor = scene[params["sensor_cfg"]["name"]]
    grid, offset_m = sensor["pattern_cfg"], params.get("offset", 0.5)
    yaw_only = sensor.get("attach_yaw_only") or sensor.get("ray_alignment") == "yaw"
    counts = [int(size / grid["resolution"] + 1e-6) + 1 for size in grid.get("size", ())]
    if not (yaw_only and grid["func"].endswith(":grid_pattern") and max(counts) <= _MOST_POINTS):
        return False
    x_m, y_m = (
        (start - size / 2 + grid["resolution"] * np.arange(count)).round(6).tolist()
        for start, size, count in zip(sensor["offset"]["pos"], grid["size"], counts)
    )
    source.spec["sources"] = {"height_scan": {"shape": counts, "geometry": {"x_m": x_m, "y_m": y_m}}}
    points = np.arange(counts[0] * counts[1]).reshape(counts)
    term["fields"] = list(map(str, points.ravel("F" if grid.get("ordering", "xy") == "xy" else "C")))
    term.update(center=offset_m, clip=term["clip"] and [bound + offset_m for bound in term["clip"]])
    return True


def _term(source: Import, entry: dict[str, Any], env: dict[str, Any], rest: dict[str, float]) -> dict | None:
    """None for one that only its own code defines."""
    function, params, spec = _stock(entry["func"]), entry.get("params") or {}, source.spec
    if function not in _TERMS or entry.get("modifiers"):
        return None
    scale = entry.get("scale")
    term: dict[str, Any] = {"name": _TERMS[function], "clip": entry.get("clip")}
    term["scale"] = 1.0 if scale is None else scale
    if function == "generated_commands":
        ranges = env["commands"][params["command_name"]].get("ranges", {})
        if not set(_RANGES.values()) <= set(ranges):
            return None
        spec["commands"] = {"ranges": {ours: ranges[theirs] for ours, theirs in _RANGES.items()}}
    elif function == "height_scan" and not _height_scan(source, term, params, env["scene"]):
        return None
    elif function.startswith("joint_"):
        asset = params.get("asset_cfg") or {}
        names = _joints(asset.get("joint_names"), bool(asset.get("preserve_order")))
        term["fields"] = None if names == spec["joint_names"] else names
        pose = dict(zip(spec["joint_names"], spec["default_pose"]))  # A bundle measures angles from this.
        center = [rest[name] * function.endswith("_rel") - pose[name] for name in names]
        if term["name"] == "joint_pos" and any(center):
            if term["clip"] and min(-term["clip"][0], term["clip"][1]) < 2 * np.pi:
                return None
            term.update(center=center, clip=None)
    return {key: value for key, value in term.items() if value is not None}


def _add_observation(source: Import, env: dict[str, Any], rest: dict[str, float]) -> None:
    group, terms = env["observations"]["policy"], []
    for entry in (entry for entry in group.values() if isinstance(entry, dict) and "func" in entry):
        frames = (
            entry.get("history_length") if group.get("history_length") is None else group["history_length"]
        )
        term = _term(source, entry, env, rest) or {"name": f"{TODO} {entry['func']}"}
        terms.append({**term, "history": oldest_first(min(frames or 1, MAX_AGE_STEPS + 2))})
    source.spec["observation"] = {"terms": terms, "layout": "term", "fill": "first"}
    if any(term["name"].startswith(TODO) for term in terms):
        source.unknown["observation.terms"] = terms


def _add_action(source: Import, env: dict[str, Any], rest: dict[str, float]) -> None:
    actions = [action for action in (env.get("actions") or {}).values() if action]
    stock = len(actions) == 1 and _stock(actions[0]["class_type"]) == "JointPositionAction"
    action = actions[0] if stock else {"use_default_offset": True}
    names, spec = _joints(action.get("joint_names"), bool(action.get("preserve_order"))), source.spec
    offsets = rest if action["use_default_offset"] else action["offset"]
    spec.update(joint_names=names, default_pose=_by_joint(offsets, names, 0.0))
    spec["action_scale"] = _by_joint(action.get("scale"), names, 1.0)
    if action.get("clip"):
        spec["target_clip"] = _by_joint(action["clip"], names, [-100.0, 100.0])
    if not stock:
        source.unknown.update(joint_names=names, action_scale=env.get("action_scale", 0.25))
        source.unknown.update(action_smoothing=0.0, action_clip=[-100, 100])


def _add_gains(source: Import, robot: dict[str, Any]) -> None:
    for ours, theirs in (("kp", "stiffness"), ("kd", "damping")):
        gains: dict[str, float | None] = {}
        for actuator in robot["actuators"].values():
            names = _joints(actuator["joint_names_expr"])
            gains.update(zip(names, _by_joint(actuator[theirs], names, None)))
        source.spec[ours] = [gains.get(name) for name in source.spec["joint_names"]]
        if None in source.spec[ours]:
            source.unknown[ours] = f"the {theirs} in its USD file, or that its actuator net stands for"


def _network(run: Path) -> Path | None:
    exported = [run / "exported" / name for name in ("policy.onnx", "policy.pt")]
    if len(renamed := list(run.glob("exported/*.onnx"))) == 1:
        exported += renamed
    return next(filter(Path.is_file, exported), None) or newest_checkpoint(run)


def _read(path: Path, env: dict[str, Any]) -> Import:
    robot, run = env["scene"].get("robot") or env["robot"], path.resolve().parent.parent
    asset = robot["spawn"].get("asset_path") or robot["spawn"].get("usd_path")
    source = Import("Isaac Lab", {"dt": env["sim"]["dt"] * env["decimation"]}, _network(run))
    source.unknown.update(unknown_robot(path, str(asset)))
    source.notes.append(
        "the articulation's joint order is PhysX's for the Go2: all hips, thighs, then calves"
    )
    rest = dict(zip(ISAAC_LAB_JOINTS, _by_joint(robot["init_state"]["joint_pos"], ISAAC_LAB_JOINTS, 0.0)))
    _add_action(source, env, rest)
    _add_gains(source, robot)
    if "newton" in str(env["sim"]).lower():  # That engine has another order.
        source.unknown["joint_names"] = source.spec["joint_names"]
    if env.get("observations"):
        _add_observation(source, env, rest)
    else:
        source.unknown["observation"] = "its terms and history, which only this environment's code gives"
    if path.with_name("agent.yaml").is_file():
        agent = read_foreign_yaml(path.with_name("agent.yaml"))
        source.activation = (agent.get("actor") or agent.get("policy") or {}).get("activation")
        if bound := agent.get("clip_actions"):
            source.spec["action_clip"] = (-bound, bound)
    else:
        source.unknown["action_clip"] = "[-100, 100], unless params/agent.yaml had clip_actions"
    return source


def read(path: Path, env: dict[str, Any]) -> Import:
    try:
        return _read(path, env)
    except (LookupError, TypeError, AttributeError, ArithmeticError, re.error) as error:
        raise Go2Error(f"{path} is not as Isaac Lab writes it ({error!r}): use --description FILE") from None

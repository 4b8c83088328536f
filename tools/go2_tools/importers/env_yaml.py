"""A run of Isaac Lab, or of mjlab, which took over its managers: params/env.yaml and params/agent.yaml."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_tools.importers.accounting import unread
from go2_tools.importers.contents import kind_of
from go2_tools.importers.source import (
    GYM_JOINTS,
    ISAAC_LAB_JOINTS,
    STAND_BELOW,
    TODO,
    Import,
    oldest_first,
    read_foreign_yaml,
    unknown_robot,
)

# Isaac Lab's package has been omni.isaac.orbit, omni.isaac.lab and isaaclab.
_STOCK = re.compile(r"(?:omni\.isaac\.\w+|isaaclab|mjlab)\.envs\.mdp\.[\w.]+[:.](\w+)")
_UNITREE_PHASE = re.compile(r"(?:src|mjlab)\.tasks\.velocity\.mdp\.observations\.(phase)")
_TERMS = {
    "base_lin_vel": "lin_vel", "base_ang_vel": "ang_vel", "projected_gravity": "gravity",
    "generated_commands": "commands", "joint_pos_rel": "joint_pos", "joint_pos": "joint_pos",
    "joint_vel_rel": "joint_vel", "joint_vel": "joint_vel", "last_action": "last_action",
    "height_scan": "height_scan", "phase": "cycle_sin_cos", "projected_gravity_from_sensor": "gravity",
    "robot/imu_lin_vel": "lin_vel", "robot/imu_ang_vel": "ang_vel",
}  # fmt: skip
_RANGES = {"vx": "lin_vel_x", "vy": "lin_vel_y", "yaw_rate": "ang_vel_z"}
_MOST_POINTS = 64  # Along one side of a height scan.
_STOCK_ACTORS = r"(ActorCritic|StudentTeacher)(Recurrent)?|(MLP|RNN)Model|None"

# Each section's keys that are used or harmless. Physics, the models of motors and latency, and the ways
# in which commands are drawn all stand in for a real robot and its user.
_ENV = """sim scene decimation observations actions commands events metrics episode_length_s is_finite_horizon
    auto_reset ui_window_class_type wait_for_textures xr teleop_devices .*io_descriptors.* isaac_teleop
    (base|foot)_link_names? joint_names"""
_AGENT = """clip_actions obs_groups policy actor critic student teacher algorithm class_name device
    empirical_normalization num_steps_per_env max_iterations save_interval .*_name logger (neptune|wandb)_.*
    resume load_.* upload_model check_for_nan init_at_.*"""
_ACTION = """class_type (asset|entity)_name (joint|actuator)_names scale offset clip preserve_order
    use_default_offset"""
_ACTUATOR = """class_type (joint|target)_names_expr stiffness damping armature .*friction(loss)?
    viscous_damping (.*_)?(effort|velocity)_limit(_sim)? saturation_effort (min|max)_delay delay_.*
    [XY][12] F[sd] Va network_file (pos|vel|torque)_scale input_(order|idx) history_length"""
_GROUP = "terms enable_corruption history_length concatenate_(terms|dim) flatten_history_dim nan_.*"
_TERM = "func params clip scale history_length flatten_history_dim delay_.*"
_PARAMS = "(asset|sensor)_cfg (action|command|sensor)_name biased offset miss_value period"
_SCANNER = """class_type name prim_path frame pattern(_cfg)? offset attach_yaw_only ray_alignment max_distance
    mesh_prim_paths update_period history_length .*drift_range exclude_parent_body include_geom_groups viz"""


def _stock(name: Any) -> str | None:
    found = _STOCK.fullmatch(str(name)) or _UNITREE_PHASE.fullmatch(str(name))
    return found[1] if found else None


def _by_joint(value: Any, names: Sequence[str], otherwise: Any) -> list[Any]:
    """`value` is one for all, or a mapping from patterns."""
    if not isinstance(value, dict):
        return [otherwise if value is None else value] * len(names)
    return [next((x for key, x in value.items() if re.fullmatch(key, name)), otherwise) for name in names]


def read_agent(source: Import, config: Path) -> dict[str, Any]:
    """Takes in the learner's settings that lie beside a run's config, and returns them."""
    if not (path := config.with_name("agent.yaml")).is_file():
        return {}
    if not isinstance(agent := read_foreign_yaml(path), dict):
        raise Go2Error(f"{path}: expected `key: value` lines")
    source.unread.update(unread(path, "", agent, _AGENT))
    actor = next((x for key in ("student", "actor", "policy") if isinstance(x := agent.get(key), dict)), {})
    source.activation = actor.get("activation")
    rebuilt = (
        source.network and source.network.name.startswith("model_") and kind_of(source.network) == "torch"
    )
    if rebuilt and not re.fullmatch(_STOCK_ACTORS, str(actor.get("class_name"))):
        source.unread["policy.class_name"] = path, actor["class_name"]
    if bound := agent.get("clip_actions"):
        if not isinstance(bound, (int, float)):
            raise Go2Error(f"{path}: clip_actions is {bound!r:.40}: give a number")
        source.spec["action_clip"] = (-bound, bound)
    return agent


class _Run:
    def __init__(self, path: Path, env: dict[str, Any], network: Path | None, order: Sequence[str]) -> None:
        self.path, self.env, scene, sim = path, env, env["scene"], env["sim"]
        self.mjlab = "mujoco" in sim
        robot = scene.get("entities", scene).get("robot") or env["robot"]
        spec = {"dt": (sim["mujoco"]["timestep"] if self.mjlab else sim["dt"]) * env["decimation"]}
        self.source = source = Import("mjlab" if self.mjlab else "Isaac Lab", spec, network)
        spawn = robot.get("spawn") or {}
        asset = spawn.get("asset_path") or spawn.get("usd_path") or robot.get("spec_fn")
        source.unknown.update(unknown_robot(path, str(asset)))
        depth_first = self.mjlab or "newton" in str(sim).lower()
        self.order = tuple(order or (GYM_JOINTS if depth_first else ISAAC_LAB_JOINTS))
        self.rest = dict(zip(self.order, _by_joint(robot["init_state"]["joint_pos"], self.order, 0.0)))
        self._add_action()
        self._add_gains(robot.get("articulation", robot)["actuators"])
        if depth_first and not order:
            source.ask("joint_names", spec["joint_names"], "their order is that in the robot's model")
        elif not order:
            source.notes.append("the joint order is PhysX's for the Go2: all hips, thighs, then calves")
        if not (agent := read_agent(source, path)):
            source.unknown["action_clip"] = "[-100, 100], unless params/agent.yaml had clip_actions"
        if env.get("observations"):
            self._account("", env, _ENV)
            self._add_observation(agent.get("obs_groups") or {})
        else:
            source.unknown["observation"] = "its terms and history, which only this environment's code gives"
        if any((robot["init_state"].get("joint_vel") or {}).values()):  # Speeds are observed from these.
            self._account("init_state", {"joint_vel": robot["init_state"]["joint_vel"]}, "")

    def _account(self, where: str, data: dict[str, Any], fine: str, **only: Any) -> None:
        self.source.unread.update(unread(self.path, where, data, fine, **only))

    def _joints(self, patterns: Any, preserve_order: Any = False) -> list[str]:
        """In the articulation's order, or else in that of the patterns."""
        patterns = [patterns] if isinstance(patterns, str) else patterns or [".*"]
        names = [name for pattern in patterns for name in self.order if re.fullmatch(pattern, name)]
        return names if preserve_order else sorted(names, key=self.order.index)

    def _add_action(self) -> None:
        actions = {key: action for key, action in (self.env.get("actions") or {}).items() if action}
        key = next(iter(actions), "")
        action: dict[str, Any] = actions.get(key, {})
        # mjlab keeps no class's name. Its export takes the term `joint_pos` to be this one.
        by_name = key == "joint_pos" and "class_type" not in action and "use_default_offset" in action
        stock = len(actions) == 1 and (by_name or _stock(action.get("class_type")) == "JointPositionAction")
        action = action if stock else {"use_default_offset": True}
        self._account(f"actions.{key}", action, _ACTION, transmission_type=["joint"])
        patterns = action.get("joint_names") or action.get("actuator_names")
        names = self._joints(patterns, action.get("preserve_order") and not self.mjlab)
        spec = self.source.spec
        offsets = self.rest if action["use_default_offset"] else action["offset"]
        spec.update(joint_names=names, default_pose=_by_joint(offsets, names, 0.0))
        spec["action_scale"] = _by_joint(action.get("scale"), names, 1.0)
        if action.get("clip"):
            spec["target_clip"] = _by_joint(action["clip"], names, [-100.0, 100.0])
        if not stock:
            self.source.unknown.update(joint_names=names, action_scale=self.env.get("action_scale", 0.25))
            self.source.unknown.update(action_smoothing=0.0, action_clip=[-100, 100])

    def _add_gains(self, actuators: Any) -> None:
        gains: dict[str, dict[str, float | None]] = {"stiffness": {}, "damping": {}}
        for key, given in actuators.items() if isinstance(actuators, dict) else enumerate(actuators):
            actuator = {**given, **given.get("base_cfg", {})}  # A delay may wrap it.
            fine = f"{_ACTUATOR} base_cfg"
            self._account(
                f"actuators.{key}", actuator, fine, control_mode="position", transmission_type=["joint"]
            )
            names = self._joints(actuator.get("joint_names_expr") or actuator["target_names_expr"])
            for name, values in gains.items():
                values.update(zip(names, _by_joint(actuator.get(name), names, None)))
        for ours, (theirs, values) in zip(("kp", "kd"), gains.items()):
            self.source.spec[ours] = [values.get(name) for name in self.source.spec["joint_names"]]
            if None in self.source.spec[ours]:
                self.source.unknown[ours] = f"the {theirs} in its model, or that its actuator net stands for"

    def _add_observation(self, roles: dict[str, list[str]]) -> None:
        groups, terms = self.env["observations"], []
        names = next(filter(None, map(roles.get, ("student", "actor", "policy"))), None)
        for name in names or ["actor" if "actor" in groups else "policy"]:
            group, where = groups[name], f"observations.{name}"
            entries = {
                k: x for k, x in group.get("terms", group).items() if isinstance(x, dict) and "func" in x
            }
            self._account(where, {key: x for key, x in group.items() if key not in entries}, _GROUP)
            for key, entry in entries.items():
                history = entry if group.get("history_length") is None else group
                frames = min(history.get("history_length") or 1, MAX_AGE_STEPS + 2)
                # Unless it is flattened first, a history is joined frame by frame.
                flat = {"flatten_history_dim": True} if frames > 1 else {}
                self._account(
                    f"{where}.{key}", {**entry, **{x: history.get(x, True) for x in flat}}, _TERM, **flat
                )
                term = self._term(f"{where}.{key}", entry) or {"name": f"{TODO} {entry['func']}"}
                terms.append({**term, "history": oldest_first(frames)})
        self.source.spec["observation"] = {"terms": terms, "layout": "term", "fill": "first"}
        if any(term["name"].startswith(TODO) for term in terms):
            self.source.unknown["observation.terms"] = terms

    def _term(self, where: str, entry: dict[str, Any]) -> dict[str, Any] | None:
        """None for one that only its own code defines."""
        function, params, spec = _stock(entry["func"]), entry.get("params") or {}, self.source.spec
        function = params["sensor_name"] if function == "builtin_sensor" else function
        if function not in _TERMS:
            return None
        self._account(f"{where}.params", params, _PARAMS)
        scale = entry.get("scale")
        term: dict[str, Any] = {"name": _TERMS[function], "clip": entry.get("clip")}
        term["scale"] = 1.0 if scale is None else scale
        if function == "generated_commands":
            command = self.env["commands"][params["command_name"]]
            ranges = command.get("limit_ranges") or command.get("ranges", {})
            if not set(_RANGES.values()) <= set(ranges):
                return None
            self._account("commands.ranges", ranges, " ".join([*_RANGES.values(), "heading"]))
            spec.setdefault("commands", {})["ranges"] = {ours: ranges[x] for ours, x in _RANGES.items()}
        elif function == "phase":
            spec.setdefault("commands", {})["defaults"] = {"frequency": 1 / params["period"]}
            spec["gait"] = {"stand_below": STAND_BELOW}
        elif function == "height_scan":
            self._add_height_scan(term, params)
        elif function.startswith("joint_"):
            asset = params.get("asset_cfg") or {}
            names = self._joints(asset.get("joint_names"), asset.get("preserve_order"))
            if not asset.get("joint_names") and any(asset.get("joint_ids") or ()):
                names = [self.order[index] for index in asset["joint_ids"]]
            term["fields"] = None if names == spec["joint_names"] else names
            pose = dict(zip(spec["joint_names"], spec["default_pose"]))  # A bundle measures angles from this.
            center = [self.rest[name] * function.endswith("_rel") - pose[name] for name in names]
            if term["name"] == "joint_pos" and any(center):
                if term["clip"] and min(-term["clip"][0], term["clip"][1]) < 2 * np.pi:
                    return None
                term.update(center=center, clip=None)
        return {key: value for key, value in term.items() if value is not None}

    def _add_height_scan(self, term: dict[str, Any], params: dict[str, Any]) -> None:
        scene, name = self.env["scene"], params.get("sensor_name") or params["sensor_cfg"]["name"]
        sensor = {x["name"]: x for x in scene["sensors"]}[name] if self.mjlab else scene[name]
        grid, mount = sensor.get("pattern_cfg") or sensor["pattern"], sensor.get("offset", {})
        old_yaw = {True: "yaw", False: "base"}.get(sensor.get("attach_yaw_only"))
        body = sensor["frame"]["name"] if self.mjlab else sensor.get("prim_path", "base").split("/")[-1]
        shape = grid.get("func", "grid_pattern" if "size" in grid else "/".join(grid)).rpartition(":")[2]
        for key, value, fine in (
            ("ray_alignment", old_yaw or sensor.get("ray_alignment"), ["yaw"]),
            # Its w has moved to the end.
            ("offset.rot", mount.get("rot"), [None, [1, 0, 0, 0], [0, 0, 0, 1]]),
            ("direction", grid.get("direction"), [None, [0, 0, -1]]),
            ("body", body, ["base", "base_link", "trunk"]),
            ("pattern", shape, ["grid_pattern"]),
        ):
            if value not in fine:
                raise Go2Error(
                    f"{self.path}: the ray caster {name} has the {key} {value}, and the robot's height scan "
                    "is a grid of vertical rays that turns with the trunk's yaw alone: train with such a one"
                )
        self._account(f"scene.{name}", sensor, _SCANNER)
        self._account(f"scene.{name}.pattern", grid, "func resolution size direction ordering")
        slack = 0.5 - 1e-6 if self.mjlab else 1e-6
        counts = [int(size / grid["resolution"] + slack) + 1 for size in grid["size"]]
        if max(counts) > _MOST_POINTS:
            raise Go2Error(f"{self.path}: {name} has {max(counts)} points in a row, over {_MOST_POINTS}")
        x_m, y_m = (
            (start - size / 2 + grid["resolution"] * np.arange(count)).round(6).tolist()
            for start, size, count in zip(mount.get("pos", (0, 0)), grid["size"], counts)
        )
        self.source.spec["sources"] = {"height_scan": {"shape": counts, "geometry": {"x_m": x_m, "y_m": y_m}}}
        points = np.arange(counts[0] * counts[1]).reshape(counts)
        term["fields"] = list(map(str, points.ravel("F" if grid.get("ordering", "xy") == "xy" else "C")))
        offset_m = params.get("offset", 0.0 if self.mjlab else 0.5)
        term.update(center=offset_m, clip=term["clip"] and [bound + offset_m for bound in term["clip"]])


def read(path: Path, env: dict[str, Any], network: Path | None, order: Sequence[str] = ()) -> Import:
    """`order` is the articulation's, if another file gives it."""
    try:
        return _Run(path, env, network, order).source
    except (LookupError, TypeError, AttributeError, ArithmeticError, re.error) as error:
        raise Go2Error(
            f"{path} is not as Isaac Lab or mjlab writes it ({error!r}): describe the network in full instead"
        ) from None

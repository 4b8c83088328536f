"""The metadata that mjlab writes into its ONNX files: lists joined by commas, inner ones by semicolons."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Optional, Tuple

import numpy as np
from pydantic import Field
from typing_extensions import Annotated

from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.robot.joints import sdk_indices
from go2_policy.schema import Floats, PerJoint
from go2_tools.importers.accounting import Foreign
from go2_tools.importers.source import (
    TODO,
    Import,
    look_up_term,
    oldest_first,
    require_twelve,
    unknown_robot,
)

_TERMS = {
    "base_lin_vel": "lin_vel",
    "base_ang_vel": "ang_vel",
    "projected_gravity": "gravity",
    "command": "commands",
    "joint_pos": "joint_pos",
    "joint_vel": "joint_vel",
    "actions": "last_action",
    "phase": "cycle_sin_cos",
    "height_scan": "height_scan",
}


class _Metadata(Foreign):
    joint_names: Tuple[str, ...]
    joint_stiffness: PerJoint
    joint_damping: PerJoint
    default_joint_pos: PerJoint
    action_scale: PerJoint
    observation_names: Tuple[str, ...]
    # Only later versions write these.
    observation_terms_scale: Optional[Tuple[Floats, ...]] = None
    observation_terms_clip: Optional[Tuple[Tuple[float, float], ...]] = None
    observation_terms_history_length: Optional[Tuple[Annotated[int, Field(ge=0, le=MAX_AGE_STEPS)], ...]] = (
        None
    )
    observation_terms_flatten_history_dim: Tuple[float, ...] = ()

    harmless = "run_path command_names"
    model_config = {"allow_inf_nan": True}


def describe(path: Path, metadata: dict[str, str]) -> Import:
    """All that the metadata says, with a mark for each term that it only names."""
    lists = {
        key: [item.split(";") if ";" in item else item for item in text.split(",")]
        for key, text in metadata.items()
    }
    require_twelve(lists.get("joint_names"), path)
    meta = _Metadata.parse(lists, f"{path}: metadata")
    terms: list[dict[str, Any]] = [{"name": _TERMS.get(x, f"{TODO} {x}")} for x in meta.observation_names]
    for key in ("scale", "clip", "history_length"):
        values = getattr(meta, f"observation_terms_{key}") or ()
        if len(values) not in (0, len(terms)):
            raise Go2Error(f"{path}: observation_terms_{key} has {len(values)} values for {len(terms)} terms")
        for term, value in zip(terms, values):
            if key == "history_length":
                term["history"] = oldest_first(value or 1)
            elif key == "scale" or not all(map(math.isinf, value)):
                term[key] = value
    spec = {
        "joint_names": meta.joint_names,
        "default_pose": meta.default_joint_pos,
        "kp": meta.joint_stiffness,
        "kd": meta.joint_damping,
        "action_scale": meta.action_scale,
        "observation": {"terms": terms, "layout": "term", "fill": "first"},
    }
    source = Import("mjlab", spec, path, unread=meta.unread(path, "metadata"))
    if not all(meta.observation_terms_flatten_history_dim):
        source.unread["metadata.observation_terms_flatten_history_dim"] = path, False
    # These are MuJoCo's figures. They are 1 and 0 where mjlab runs the PD law itself, and some versions
    # list them in the order of the motors.
    sides = np.array([meta.joint_stiffness, meta.joint_damping])[:, np.argsort(sdk_indices(meta.joint_names))]
    right, left = sides.reshape(2, 2, 2, 3).transpose(2, 0, 1, 3)
    if min(meta.joint_damping) <= 0 or (right != left).any():
        source.unknown.update(kp="the stiffness of its actuators", kd="their damping")
    return source


def read(path: Path, metadata: dict[str, str]) -> Import:
    """A network that has come without the rest of its run."""
    source = describe(path, metadata)
    for name in metadata["observation_names"].split(","):
        if name in ("phase", "height_scan"):
            raise Go2Error(
                f"{path}: the metadata names the term {name!r}, but not its settings: "
                "put the run's params folder beside it"
            )
        look_up_term(name, _TERMS, path)
    source.unknown.update(unknown_robot(path, "/".join(path.resolve().parts[-3:])), dt=0.02)
    source.unknown["action_clip"] = [-100, 100]
    if "observation_terms_scale" not in metadata:
        source.unknown["observation.terms"] = [{**x, "scale": 1} for x in source.spec["observation"]["terms"]]
    return source

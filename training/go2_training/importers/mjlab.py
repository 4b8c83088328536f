"""The metadata that mjlab writes into its ONNX files: lists joined by commas, inner ones by semicolons."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Optional, Tuple

from pydantic import Field
from typing_extensions import Annotated

from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.schema import Floats, PerJoint
from go2_training.importers.source import (
    Foreign,
    Import,
    look_up_term,
    oldest_first,
    require_twelve,
    unknown_robot,
)
from go2_training.importers.unitree import robot_assets

_TERMS = {
    "base_lin_vel": "lin_vel",
    "base_ang_vel": "ang_vel",
    "projected_gravity": "gravity",
    "command": "commands",
    "joint_pos": "joint_pos",
    "joint_vel": "joint_vel",
    "actions": "last_action",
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

    model_config = {"allow_inf_nan": True}


def read(path: Path, metadata: dict[str, str]) -> Import:
    lists = {
        key: [item.split(";") if ";" in item else item for item in text.split(",")]
        for key, text in metadata.items()
    }
    require_twelve(lists.get("joint_names"), path)
    meta = _Metadata.parse(lists, f"{path}: metadata")
    if "phase" in meta.observation_names:
        raise Go2Error(
            f"{path}: the metadata lacks the period of term 'phase': import its deploy.yaml instead"
        )
    terms: list[dict[str, Any]] = [{"name": look_up_term(x, _TERMS, path)} for x in meta.observation_names]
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
    assets = robot_assets(path.parent / "params" / "env.yaml")
    unknown = {**unknown_robot(path, *assets, "/".join(path.resolve().parts[-3:])), "dt": 0.02}
    if not meta.observation_terms_scale:
        unknown["observation.terms"] = [{**term, "scale": 1} for term in terms]
    return Import("mjlab", spec, path, unknown=unknown)

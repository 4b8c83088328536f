"""Clips and trackers made on the spot."""

import json

import numpy as np

STAND = [0.0, 0.8, -1.5] * 4
HEIGHT_M = 0.3333


def standing_frames(count=20, speed_m_s=0.0):
    """In motion_imitation's layout, 0.02 s apart."""
    return [[speed_m_s * 0.02 * index, 0.0, HEIGHT_M, 0.0, 0.0, 0.0, 1.0, *STAND] for index in range(count)]


def write_frames(path, frames, **keys):
    path.write_text(json.dumps({"LoopMode": "Clamp", "FrameDuration": 0.02, "Frames": frames, **keys}))
    return path


def write_keyframes(path, *keyframes, head=""):
    path.write_text(head + "keyframes:\n" + "".join(f"- {{{keyframe}}}\n" for keyframe in keyframes))
    return path


def copying_tracker(folder):
    """Its joint targets are the reference's own, and it also sees its error in heading."""
    from go2_policy.bundle.bundle import Bundle
    from go2_policy.bundle.vectors import record_vectors
    from support.bundles import linear_model, make_spec

    spec = make_spec(observation={"terms": [{"name": "reference_joint_pos"}, {"name": "reference_heading"}]})
    weight = 4 * np.eye(13, 12, dtype=np.float32)
    vectors = record_vectors(spec, lambda observation: observation @ weight)
    Bundle.create(spec, linear_model(weight, np.zeros(12, np.float32)), vectors, {}).save(folder)
    return folder

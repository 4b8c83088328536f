"""Opens a clip in any layout, by its path or by a shipped one's name."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from go2_policy.files import write_atomic
from go2_policy.motion.clip import Clip, continuous
from go2_policy.motion.props import PropSpec
from go2_policy.resources import shipped
from go2_policy.robot.joints import JOINT_NAMES


def _shipped_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("config", "motions").glob("*.*"))}


def shipped_clips() -> list[str]:
    """The names of the clips that come with go2-stack."""
    return list(_shipped_files())


def load_clip(source: str | Path) -> Clip:
    path = _shipped_files().get(str(source), Path(source))
    if path.suffix == ".yaml":
        from go2_policy.motion.keyframes import Keyframes

        return Keyframes.read(path).clip(path.stem)
    data = json.loads(path.read_text())
    if "Frames" in data:
        rows = np.array(data["Frames"])
        return Clip(
            path.stem, data["FrameDuration"], rows[:, :3], continuous(rows[:, [6, 3, 4, 5]]), rows[:, 7:19]
        )
    rows = np.array(data["frames"])
    box = np.array(data.get("prop_frames", []))
    prop = PropSpec.parse(data["prop"], "prop").along(box[:, :3], box[:, 3:]) if "prop" in data else None
    return Clip(path.stem, data["dt"], rows[:, :3], continuous(rows[:, 3:7]), rows[:, 7:], prop=prop)


def _lines(*columns: np.ndarray) -> str:
    rows = (json.dumps(row, separators=(",", ":")) for row in (np.hstack(columns) + 0.0).tolist())
    return "[\n" + ",\n".join(rows) + "\n]"


def save_clip(clip: Clip, path: str | Path) -> None:
    """Write go2-stack's own layout, a frame to a line, to a tenth of a millimetre and a milliradian."""
    head = {"format_version": 1, "dt": clip.dt, "loop": clip.loop, "weight": clip.weight}
    text = json.dumps(head)[:-1] + f',\n"joint_names": {json.dumps(JOINT_NAMES)}'
    text += f',\n"frames": {_lines(clip.position_m.round(4), clip.quat_wxyz.round(4), clip.q.round(3))}'
    if clip.prop is not None:
        text += f',\n"prop": {PropSpec.of(clip.prop).model_dump_json(exclude_none=True)}'
        text += f',\n"prop_frames": {_lines(clip.prop.position_m.round(4), clip.prop.quat_wxyz.round(4))}'
    write_atomic(path, f"{text}}}\n".encode())

"""Recordings as a video file, with no browser and no display."""

from __future__ import annotations

import contextlib
import itertools
import math
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_sim_bridge.physics.camera import Camera
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.stage import Stage

FRAME_S = 0.04
MAX_ANIMATION_S = 60.0  # Pillow holds every frame in memory.
_ANIMATIONS, _FILMS = (".gif", ".webp"), (".mp4", ".webm")
_OFFSET_M = np.array([0.4, -0.9, 0.47])


def formats() -> tuple[str, ...]:
    """The file endings that can be written here."""
    return (*_FILMS, *_ANIMATIONS) if shutil.which("ffmpeg") else _ANIMATIONS


def pictures(playhead: Playhead, size: tuple[int, int] = (640, 360)) -> Iterator[Image.Image]:
    """One pass at the playhead's speed and in its direction, a picture each `FRAME_S`."""
    recordings = playhead.recordings
    stage = Stage(robots=len(recordings), props=[recording.prop for recording in recordings])
    stage.model.vis.quality.shadowsize = 0
    stage.model.material("ground").specular = 0  # An evenly lit floor compresses far better.
    font = ImageFont.load_default(size[1] // 14)
    caption = recordings[0].name if len(recordings) == 1 else ""
    playhead.loop = False
    playhead.restart()
    height_m = float(np.median(recordings[0].position_m[:, 2]))
    distance = max(len(recordings) ** 0.6, 1.6 if recordings[0].prop else 1.0)
    with contextlib.closing(Camera(stage.model, *size, _OFFSET_M * distance)) as camera:
        for _ in range(math.floor(playhead.duration_s / playhead.speed / FRAME_S + 1e-6) + 1):
            poses, contacts = playhead.poses()
            stage.pose(np.append(poses, playhead.boxes()), contacts)
            target_m = poses[:, :3].mean(0)
            target_m[2] = np.clip(height_m, target_m[2] - 0.1, target_m[2] + 0.1) - 0.08
            picture = Image.fromarray(camera.draw(stage.data, target_m))
            ImageDraw.Draw(picture).text((12, 8), caption, "white", font)
            yield picture
            playhead.advance(FRAME_S)


def _encode_film(frames: Iterator[Image.Image], path: Path) -> None:
    first = next(frames)
    source = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        "{}x{}".format(*first.size),
        "-r",
        str(1 / FRAME_S),
    ]
    command = ["ffmpeg", "-v", "error", *source, "-i", "-", "-pix_fmt", "yuv420p", str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        with contextlib.suppress(BrokenPipeError):
            for frame in itertools.chain([first], frames):
                ffmpeg.stdin.write(frame.tobytes())
        complaint = ffmpeg.communicate()[1].decode(errors="replace")
    if ffmpeg.returncode:
        raise Go2Error(f"ffmpeg failed: {' '.join(complaint.split()):.200}: try a .webp file")


def encode(frames: Iterable[Image.Image], ending: str) -> bytes:
    frames = iter(frames)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"video{ending}")
        if ending in _FILMS:
            _encode_film(frames, path)
        else:
            next(frames).save(
                path, save_all=True, append_images=frames, duration=round(1000 * FRAME_S), loop=0
            )
        return path.read_bytes()


def film(playhead: Playhead, ending: str) -> bytes:
    if ending not in formats():
        hint = "install ffmpeg, or use" if ending in _FILMS else "use"
        raise Go2Error(f"cannot write a video that ends in {ending!r}: {hint} {', '.join(formats())}")
    length_s = playhead.duration_s / playhead.speed
    if ending in _ANIMATIONS and length_s > MAX_ANIMATION_S:
        raise Go2Error(
            f"a {ending} lasts at most {MAX_ANIMATION_S:g} s, not {length_s:.0f}: "
            "raise the speed, or write an .mp4, which needs ffmpeg"
        )
    return encode(pictures(playhead), ending)


def write_video(recordings: Sequence[Recording], path: str | Path, speed: float = 1.0) -> None:
    """The file's ending chooses the format: .gif or .webp, and with ffmpeg .mp4 or .webm."""
    write_atomic(path, film(Playhead(recordings, speed), Path(path).suffix.lower()))

"""Refuses a scene that is too large. A few bytes of MJCF can ask for gigabytes: a helper tries it first."""

from __future__ import annotations

import contextlib
import os
import resource
import subprocess
from pathlib import Path
from typing import IO

import mujoco
import psutil

from go2_policy.errors import Go2Error
from go2_policy.helper import start_helper
from go2_sim_bridge.physics import scene_robot
from go2_sim_bridge.physics.scene_physics import parse_scene

MAX_MODEL_BYTES = 512 << 20
_WORKING_BYTES = 4 * MAX_MODEL_BYTES  # The compiler holds several copies.
_COMPILING_S = 120.0
_FITS = b"fits"


def check_size(path: Path) -> None:
    with start_helper(f"{__name__}:_try", str(path)) as helper:
        try:
            answer = helper.communicate(timeout=_COMPILING_S)[0]
        except subprocess.TimeoutExpired:
            raise Go2Error(f"{path} takes over {_COMPILING_S:g} s to compile: give it fewer parts") from None
        finally:
            helper.kill()
    if not answer:
        raise Go2Error(
            f"{path} compiles to more than the limit of {MAX_MODEL_BYTES >> 20} MiB: "
            "make its height fields, meshes or textures smaller"
        )
    if answer != _FITS:
        raise ValueError(answer.decode(errors="replace"))


def _try(_: IO[bytes], outbox: IO[bytes], path: str) -> None:
    """Answers with MuJoCo's complaint, if it has one. Out of memory, MuJoCo may abort with no answer."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    mujoco.set_mju_user_warning(lambda text: None)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most_bytes = psutil.Process().memory_info().vms + _WORKING_BYTES
    with contextlib.suppress(ValueError):  # A lower limit is in force.
        resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    try:
        scene = parse_scene(Path(path), Path(path).read_bytes())
        if robot := scene_robot.find_robot(scene):
            scene_robot.remove(scene, robot)
        model = scene.compile()
        outbox.write(_FITS if model.nbuffer + model.narena <= MAX_MODEL_BYTES else b"")
    except Go2Error:  # The caller finds that again.
        outbox.write(_FITS)
    except (ValueError, mujoco.FatalError) as error:
        outbox.write(b"" if "alloc" in str(error) else str(error).encode(errors="replace"))

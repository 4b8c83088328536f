"""Simulators behind one interface. Importing this imports none of them, nor torch."""

from __future__ import annotations

import importlib
import sys
from typing import TYPE_CHECKING

from go2_policy.errors import Go2Error, explain_missing, known

if TYPE_CHECKING:
    from go2_training.backends.base import Backend

BACKENDS = {
    "mujoco": ("mujoco_cpu", "MujocoBackend"),
    "warp": ("mujoco_gpu", "WarpBackend"),
    "isaacgym": ("isaac_gym", "IsaacGymBackend"),
}


def load_backend(name: str) -> type[Backend]:
    """Import a backend's simulator. Call this before torch is imported, which Isaac Gym insists on."""
    module, kind = BACKENDS[known("backend", name, BACKENDS)]
    try:
        return getattr(importlib.import_module(f"{__name__}.{module}"), kind)
    except ImportError as error:
        if name == "isaacgym":
            raise _explain_isaac_gym(error) from None
        raise (explain_missing(error) if isinstance(error, ModuleNotFoundError) else error) from None


def _explain_isaac_gym(error: ImportError) -> Exception:
    if isinstance(error, ModuleNotFoundError) and error.name == "isaacgym":
        return Go2Error(
            "Isaac Gym is not installed: get Preview 4 from https://developer.nvidia.com/isaac-gym "
            "and run `pip install -e isaacgym/python` on Python 3.8"
        )
    if "PyTorch was imported before" in str(error):
        return Go2Error(
            "Isaac Gym must be imported before torch: put `import isaacgym` first in your program"
        )
    if "libpython" in str(error):
        return Go2Error(f"Isaac Gym cannot find libpython: add {sys.base_prefix}/lib to LD_LIBRARY_PATH")
    return explain_missing(error) if isinstance(error, ModuleNotFoundError) else error

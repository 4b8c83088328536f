"""A MuJoCo Go2 that speaks the real robot's protocol."""

import sys

if sys.version_info < (3, 10):
    raise ModuleNotFoundError("the simulator needs Python 3.10 or newer", name="mujoco")

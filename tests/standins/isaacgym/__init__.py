"""A stand-in for Isaac Gym Preview 4, with MuJoCo's physics. Put `tests/standins` on PYTHONPATH to use it.

It has the real API's traps, as its documentation and its users describe them. It cannot show how PhysX
itself behaves. It shares no code with the backends: it knows the robot only from the URDF that it is given.
"""

import sys

if "torch" in sys.modules:
    raise ImportError(
        "PyTorch was imported before isaacgym modules.  Please import torch after isaacgym modules."
    )

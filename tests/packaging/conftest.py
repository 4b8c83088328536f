import os

import pytest


@pytest.fixture(scope="session")
def bare_environment():
    """Without the paths that lead to the checkout, or to ROS."""
    ours = ("PYTHONPATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "AMENT_", "COLCON_", "_ROS_WHEELS")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}

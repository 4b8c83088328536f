"""As much of ROS 2's `launch` as our launch files and their tests use, for machines that cannot install it.

As there, one table holds every file's configurations: a group scopes it, and an include does not.
tests/ros/test_includes.py runs on either, and so holds this to the real one.
"""

from launch.launch_description import LaunchDescription

__all__ = ["LaunchDescription"]

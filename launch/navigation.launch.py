"""A Go2 with Nav2, and slam_toolbox or a saved map. It is simulated unless `interface` is given."""

from go2_policy.bringup.ros_launch import describe


def generate_launch_description():
    return describe("navigation")

"""The policy and the guard, for a real Go2: `ros2 launch go2_policy robot.launch.py interface:=NAME`."""

from go2_policy.bringup.ros_launch import describe


def generate_launch_description():
    return describe("robot")

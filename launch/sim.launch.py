"""The simulated Go2, the policy and the guard. `ros2 launch go2_policy sim.launch.py -s` lists arguments."""

from go2_policy.bringup.ros_launch import describe


def generate_launch_description():
    return describe("sim")

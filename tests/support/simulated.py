"""Short ways to make and step a simulated robot."""

from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.state import MotorCommand
from go2_sim_bridge.robot import STEP_S, SimulatedRobot
from go2_sim_bridge.scenario import Scenario

STAND = MotorCommand.position(STAND_POSE_RAD, 60, 5)


def make(dynamics=None, actuator_net=None, **settings):
    robot = SimulatedRobot(Scenario(**settings), dynamics, actuator_net)
    return robot, robot.connect()


def run(robot, link, seconds, command=None, every=1):
    """What `link` read after each step."""
    states = []
    for step in range(round(seconds / STEP_S)):
        if command and step % every == 0:
            link.send(command)
        robot.step()
        states.append(link.read())
    return states


def height(robot):
    return robot.truth().position_m[2]

"""Walk a square by odometry: in simulation, or over DDS if given the robot's network interface."""

import math
import sys

from go2_policy import Go2


def walk_square(robot: Go2, side_m: float = 1.0) -> None:
    robot.stand()
    heading_rad = robot.pose().yaw_rad
    for _ in range(4):
        corner = robot.pose()
        while math.dist(robot.pose()[:2], corner[:2]) < side_m:
            robot.move(vx=0.4, yaw_rate=2 * math.remainder(heading_rad - robot.pose().yaw_rad, math.tau))
        heading_rad += math.pi / 2
        while abs(error_rad := math.remainder(heading_rad - robot.pose().yaw_rad, math.tau)) > 0.1:
            robot.move(yaw_rate=math.copysign(0.8, error_rad))
    robot.lie_down()


def connect() -> Go2:
    if len(sys.argv) > 1:
        return Go2(sys.argv[1])
    from go2_sim_bridge.api import SimulatedGo2

    return SimulatedGo2()


if __name__ == "__main__":
    with connect() as robot:
        walk_square(robot)
        print(robot.pose())

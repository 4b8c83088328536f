"""A session with its lidar on, among boxes."""

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session


def scene_with(path, *boxes):
    """Each box is (x0, x1, y0, y1, top)."""
    geoms = [
        f'<geom type="box" pos="{(x0 + x1) / 2} {(y0 + y1) / 2} 0" '
        f'size="{(x1 - x0) / 2} {(y1 - y0) / 2} {top}"/>'
        for x0, x1, y0, y1, top in boxes
    ]
    path.write_text(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{"".join(geoms)}</worldbody></mujoco>'
    )
    return str(path)


def walking(policy="default", mount=None, **scenario):
    robot = SimulatedRobot(Scenario(released=True, **scenario))
    options = Options(on_robot=False, autostart=True, lidar=True, lidar_mount=mount, get_up_policy="none")
    limits = load_limits().model_copy(update={"stand_up_s": 1.0})
    session = Session(robot, Bundle.load(policy), limits, options)
    while session.started_s is None:
        assert robot.time_s < 10, session.report()
        session.advance(0.1)
    return session


def drive(session, seconds, vx=0.0, yaw_rate=0.0, each=lambda: None):
    """Gives what `each` returned, ten times a second."""
    results = []
    for _ in range(round(10 * seconds)):
        session.runner.set_velocity(vx, 0.0, yaw_rate)
        session.advance(0.1)
        results.append(each())
    assert session.runner.snapshot.mode == "walking" and not session.fell, session.report()
    return results


def warnings(session):
    return "; ".join(session.runner.snapshot.warnings)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))

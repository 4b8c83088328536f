"""A policy that feels its accelerometer, and is paid for carrying its trunk smoothly."""

from go2_policy.plugins import VECTOR, XYZ, gravity_in_body, observation_term, reward_term


@observation_term(XYZ, mirror=VECTOR, needs="accel")
def trunk_accel(frame):
    """The accelerometer less gravity, in m/s². Numpy arrays on the robot, torch tensors in training."""
    return frame.sensors.accel + 9.81 * gravity_in_body(frame.sensors.quat_wxyz)


@reward_term
def trunk_jolt(state, allowed_m_s2=2.0):
    """How far the trunk's acceleration over the last step was above what is allowed, in m/s²."""
    change = state.robots.lin_vel_world - state.before.robots.lin_vel_world
    return (change.norm(dim=1) / state.dt_s - allowed_m_s2).clamp(min=0)

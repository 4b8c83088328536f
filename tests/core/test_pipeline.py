import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from go2_policy import Command
from go2_policy.errors import Go2Error
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.pipeline.terms import Sensors
from go2_policy.pipeline.torque import limit_target, pd_torque, real_motor
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, STAND_POSE_RAD, TORQUE_LIMIT_NM
from support.bundles import make_spec


def sensors(gyro=(0, 0, 0), quat=(1, 0, 0, 0), **others):
    rows = [np.array([row], float) for row in (quat, gyro, STAND_POSE_RAD, np.zeros(12))]
    return Sensors(*rows, **others)


def observe(observation, *readings):
    spec = make_spec(observation=observation)
    pipeline, commands = Pipeline(spec, np.zeros(1)), spec.commands.vector(Command())[None]
    return [pipeline.observe(reading, commands)[0].tolist() for reading in readings]


def test_gravity_is_a_unit_vector_that_points_forward_when_the_nose_is_down():
    nose_down = (np.cos(0.15), 0, np.sin(0.15), 0)
    level, tilted = observe({"terms": [{"name": "gravity"}]}, sensors(), sensors(quat=nose_down))
    assert level == [0, 0, -1]
    assert tilted == pytest.approx([0.29552, 0, -0.95534], abs=1e-5)


def test_heading_and_world_velocity_follow_the_robot_round():
    facing_y = sensors(quat=(0.5**0.5, 0, 0, 0.5**0.5), lin_vel=np.array([[2.0, 0, 0]]))
    (values,) = observe({"terms": [{"name": "yaw"}, {"name": "lin_vel_world"}]}, facing_y)
    assert values == pytest.approx([np.pi / 2, 0, 2, 0])


def test_a_term_is_clipped_then_shifted_then_scaled_then_bounded():
    term = {"name": "ang_vel", "clip": [-2, 2], "center": 1, "scale": [10, 10, 100]}
    assert observe({"terms": [term], "clip": 50}, sensors((5, 0, 5))) == [[10, -10, 50]]


@pytest.mark.parametrize(
    "settings, first, second",
    [
        ({"history": [0, 1]}, [1, 2, 0, 0], [3, 4, 1, 2]),
        ({"history": [1, 0]}, [0, 0, 1, 2], [1, 2, 3, 4]),
        ({"history": [1, 0], "layout": "term", "fill": "first"}, [1, 1, 2, 2], [1, 3, 2, 4]),
    ],
)
def test_history_is_laid_out_as_the_spec_says(settings, first, second):
    terms = [{"name": "ang_vel", "fields": [axis]} for axis in "xy"]
    assert observe({"terms": terms, **settings}, sensors((1, 2, 0)), sensors((3, 4, 0))) == [first, second]


def test_an_action_moves_the_joint_of_its_name():
    names = [f"{leg}_{part}" for leg in ("FL", "FR", "RL", "RR") for part in ("hip", "thigh", "calf")]
    spec = make_spec(joint_names=names, action_clip=[-1, 1])
    action = 3 * np.eye(12)[[2]]
    target = Pipeline(spec, np.zeros(1)).act(action, sensors(), spec.commands.vector(Command())[None])
    assert target[0] - STAND_POSE_RAD == pytest.approx(0.25 * np.eye(12)[5])


@given(
    arrays(float, 12, elements=st.floats(-100, 100)),
    arrays(float, 12, elements=st.floats(0, 1)),
    arrays(float, 12, elements=st.floats(-20, 20)),
)
def test_a_limited_target_is_in_range_and_asks_for_no_more_than_the_motor_has(wanted, share, dq):
    q = Q_MIN_RAD + share * (Q_MAX_RAD - Q_MIN_RAD)
    target = limit_target(wanted, q, dq, 30.0, 0.8)
    assert np.all((target >= Q_MIN_RAD) & (target <= Q_MAX_RAD))
    assert np.all(abs(pd_torque(target, q, dq, 30.0, 0.8)) <= TORQUE_LIMIT_NM + 1e-9)


@pytest.mark.parametrize(
    "speed, hip_nm, knee_nm", [(0, 20.2, 38.72), (15.7, 17.51, 0), (21.75, 10.1, 0), (-20, 23.4, 44.85)]
)
def test_speed_takes_away_driving_torque_and_the_knee_is_geared(speed, hip_nm, knee_nm):
    torque = real_motor(np.full(12, 100.0), np.full(12, float(speed)))
    assert torque[:3] == pytest.approx([hip_nm, hip_nm, knee_nm], abs=0.01)


def test_an_actuator_net_reads_its_past_at_its_own_rate():
    layer = {"weight": [[1, 10, 100, 0, 0, 0]], "bias": [0]}
    spec = ActuatorNetSpec.parse({"dt": 0.01, "kp": 20, "kd": 0.5, "layers": [layer]}, "test")
    zeros = np.zeros((1, 12))
    net = ActuatorNet(spec, zeros, calls_per_step=2)
    assert [net.torque(zeros, zeros + error, zeros)[0, 0] for error in (1, 2, 3, 4, 5)] == [1, 2, 13, 24, 135]


def test_the_yaw_trim_grows_with_the_error_up_to_its_bound_and_is_gone_while_standing():
    spec = make_spec(
        observation={"terms": [{"name": "commands"}]},
        commands={"yaw_trim_per_s": 5},
        gait={"stand_below": 0.03},
    )
    pipeline, turning = Pipeline(spec, np.zeros(1)), sensors(gyro=(0.3, 0.3, 0.1))

    def seen(steps, **command):
        commands = spec.commands.vector(Command(**command))[None]
        for _ in range(steps):
            pipeline.act(np.zeros((1, 12)), turning, commands)
        return pipeline.observe(turning, commands)[0]

    assert seen(3, vx=0.4, yaw_rate=0.3) == pytest.approx([0.4, 0, 0.3 + 3 * 5 * spec.dt * 0.2])
    assert seen(50, yaw_rate=0.3)[2] == pytest.approx(0.45) and seen(1)[2] == 0


def test_a_trim_keeps_to_the_bundles_limit_and_leaves_a_robot_alone_that_lags_as_stated():
    commands = {"yaw_trim_per_s": 5, "trim_limits": {"yaw_rad_s": 0.4}, "trim_lags_s": [1, 1, 0.1]}
    spec = make_spec(observation={"terms": [{"name": "commands"}]}, commands=commands)
    pipeline, asked = Pipeline(spec, np.zeros(1)), spec.commands.vector(Command(yaw_rate=1))[None]

    def trim_after(turning_rad_s):
        for rate in turning_rad_s:
            pipeline.act(np.zeros((1, 12)), sensors(gyro=(0, 0, rate)), asked)
        return pipeline.trimmed(asked)[0, 2] - 1

    assert trim_after(1 - np.exp(-spec.dt * np.arange(1, 30) / 0.1)) == pytest.approx(0, abs=1e-6)
    assert trim_after([0] * 30) == pytest.approx(0.4)


def test_the_speed_trim_integrates_what_the_soles_miss_and_fades_out_with_speed():
    spec = make_spec(
        observation={"terms": [{"name": "commands"}, {"name": "clock"}]},
        commands={"speed_trim_per_s": 1, "defaults": {"frequency": 1}},
        gait={"stand_below": 0.03},
    )

    def trim(steps, thigh_rad_s=0.0, **command):
        pipeline, legs = Pipeline(spec, np.zeros(1)), sensors()
        legs.q[:], legs.dq[:, 1::3] = [0, np.pi / 3, -2 * np.pi / 3] * 4, thigh_rad_s
        commands = spec.commands.vector(Command(**command))[None]
        for _ in range(steps):
            pipeline.act(np.zeros((1, 12)), legs, commands)
        return (pipeline.observe(legs, commands)[0, :3] - commands[0, :3]).tolist()

    assert trim(50, vx=0.05, vy=-0.02) == pytest.approx([0.05, -0.02, 0], abs=1e-3)
    # So bent, a leg is 0.213 m long and its sole 0.022 m further: 0.2 rad/s is 0.047 m/s.
    assert trim(50, 0.2, vx=0.05) == pytest.approx([0.003, 0, 0], abs=2e-4)
    assert trim(200, vy=0.25) == pytest.approx([0, 0.04, 0])
    assert trim(50, vx=0.6) == trim(50, 0.2) == [0, 0, 0]
    with pytest.raises(Go2Error, match="gait clock"):
        make_spec(observation={"terms": [{"name": "commands"}]}, commands={"speed_trim_per_s": 1})

"""What the controller adds to the pipeline: odometry, and torque kept where a target is cut."""

import numpy as np
import pytest

from go2_policy import Controller, RobotState
from support.bundles import make_bundle

POSE = np.array([0.0, 0.75, -1.5] * 4)


def test_a_policy_that_needs_velocity_gets_leg_odometry_unless_the_state_has_one(tmp_path):
    controller = Controller.load(make_bundle(tmp_path, observation={"terms": [{"name": "lin_vel"}]}))
    state = RobotState([1, 0, 0, 0], [0, 0, 0], POSE, [0, 1.5, 0] * 4)
    for _ in range(10):
        controller.step(state)
    np.testing.assert_allclose(
        controller.observation, [0.5, 0, 0], atol=0.005
    )  # Legs a third of a metre long.
    controller.reset()
    controller.step(RobotState([1, 0, 0, 0], [0, 0, 0], POSE, np.zeros(12)))
    assert not controller.observation.any()
    state.lin_vel = [0.25, 0, 0]
    controller.step(state)
    assert controller.observation.tolist() == [0.25, 0, 0]


@pytest.mark.parametrize(
    ("boost", "wish", "q", "torque"),
    [
        (1.5, -1.0, -1.5, 30 * 0.5),  # In range.
        (1.5, -0.7, -1.5, 30 * 0.8),  # Past the stop at -0.83776, and all of the torque is kept.
        (1.5, 0.5, -1.5, 45 * 0.66224),  # No more than the factor.
        (1.5, 0.5, -2.5, 45.43),  # No more than the motor's limit.
        (1.5, 0.5, -0.8, 30 * -0.03776),  # A joint past its stop is pulled back, as without it.
        (1.0, -0.7, -1.5, 30 * 0.66224),
    ],
)
def test_kp_boost_keeps_the_torque_of_a_target_that_is_cut_to_range(tmp_path, boost, wish, q, torque):
    make_bundle(tmp_path, bias=[0, 0, (wish + 1.5) / 0.25] * 4)
    text = (tmp_path / "policy.yaml").read_text()
    (tmp_path / "policy.yaml").write_text(text.replace("kp_boost: 1.0", f"kp_boost: {boost}"))
    out = Controller.load(tmp_path).step(RobotState([1, 0, 0, 0], [0, 0, 0], [0, 0.8, q] * 4, np.zeros(12)))
    assert out.kp[2] * (out.q[2] - q) == pytest.approx(torque, abs=1e-3)
    assert out.q[2] <= -0.83776 + 1e-6
    assert out.kp[:2].tolist() == [30, 30]
    assert not out.tau.any()

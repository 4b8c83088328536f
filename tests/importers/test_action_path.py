"""What other trainers put between the network and the motors, against hand-worked targets."""

import numpy as np
import pytest

from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import Sensors

POSE = np.array([0.0, 0.8, -1.5] * 4)


@pytest.mark.parametrize(
    ("keys", "thigh"),
    [
        ({}, [1.0, 1.2, 0.8]),
        ({"action_delay_steps": 2}, [0.8, 0.8, 1.0]),
        ({"action_smoothing": 0.75}, [0.85, 0.9375, 0.903125]),
        ({"action_smoothing": 0.75, "action_delay_steps": 1}, [0.8, 0.85, 0.9375]),
        ({"target_clip": [[-1, 1], [0.9, 1.1], [-2, -1]] * 4}, [1.0, 1.1, 0.9]),
    ],
)
def test_targets_are_smoothed_delayed_and_clipped_but_the_observed_action_is_not(keys, thigh):
    observation = {"terms": [{"name": "last_action"}]}
    spec = PolicySpec(
        default_pose=tuple(POSE), kp=20, kd=0.5, action_scale=0.2, observation=observation, **keys
    )
    pipeline, commands = Pipeline(spec, np.zeros(1)), np.full((1, 15), 0.5)
    sensors = Sensors(np.array([[1.0, 0, 0, 0]]), np.zeros((1, 3)), POSE[None], np.zeros((1, 12)))
    for _ in range(2):
        for action, expected in zip((1.0, 2.0, 0.0), thigh):
            assert pipeline.act(np.full((1, 12), action), sensors, commands)[0, 1] == pytest.approx(expected)
            assert pipeline.observe(sensors, commands)[0, 1] == action
        pipeline.act(np.ones((1, 12)), sensors, commands)
        pipeline.reset()

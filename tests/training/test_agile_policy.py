"""The agile policy keeps what it is for, under the gate, the stops and the motors' torque-speed curve."""

import numpy as np
import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import Trial

WALK = Command(vx=0.5)
TWISTS = [(0.4, 0, 0), (0.9, 0, 0), (-0.5, 0, 0), (0, 0.35, 0), (0, 0, 0.8), (0.5, -0.25, 0.5)]
KICKS_M_S = [(3.0, 0), (0, 3.0), (-3.0, 0), (0, -3.0)]
TRIALS = [
    *(Trial("track", command=Command(*twist)) for twist in TWISTS),
    Trial("speed", command=Command(vx=2.5)),
    Trial("stairs", command=WALK, stair_m=0.12),
    *(Trial("push", command=WALK, push_m_s=push, push_at_s=3) for push in KICKS_M_S),
]


@pytest.fixture(scope="module")
def runs():
    done = simulate(Bundle.load("agile"), TRIALS, load_limits(), Hardware())
    return lambda suite: [run for run in done if run.trial.suite == suite]


def test_it_follows_velocity_within_a_tenth_of_a_metre_a_second(runs):
    assert not any(run.stop for run in runs("track"))
    errors = np.concatenate([run.twist - run.trial.twist for run in runs("track")])
    assert np.sqrt(np.square(errors[:, :2]).sum(1).mean()) <= 0.1
    assert np.sqrt(np.square(errors[:, 2]).mean()) <= 0.14


def test_it_runs(runs):
    (run,) = runs("speed")
    assert not run.stop and run.velocity[-300:, 0].mean() == pytest.approx(2.5, rel=0.15)


def test_it_climbs_three_stairs(runs):
    (run,) = runs("stairs")
    assert not run.stop and run.footing_m == pytest.approx(3 * 0.12, abs=0.02)


def test_it_takes_a_kick_from_any_side(runs):
    assert [run.stop for run in runs("push")] == [""] * 4

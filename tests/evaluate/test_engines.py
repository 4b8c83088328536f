"""An engine that is added by name steps the simulator, the check and the trainer."""

import pytest
import torch

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_sim_bridge.physics.engines import ENGINES
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import Trial
from go2_training.backends.base import WorldSpec
from go2_training.backends.mujoco_cpu import MujocoBackend
from support.simulated import make
from support.simulators import robots

MOON_M_S2 = 1.62


@pytest.fixture(autouse=True)
def moon(monkeypatch):
    """Its gravity gives it away, and like any other engine it shares no `MjData` with its callers."""

    def start(model, copies, threads):
        engine = ENGINES["mujoco"](model, copies or 1, threads)
        engine.expand("gravity")[:, 2] = -MOON_M_S2
        return engine

    monkeypatch.setitem(ENGINES._items, "moon", start)


def test_the_simulators_robot_is_placed_weighed_and_scanned_on_it():
    robot, _ = make(engine="moon", scene="stairs", start="standing", sensor_noise=False)
    robot.lidar_heard = True
    clouds = [cloud for _ in range(300) for cloud in robot.step().clouds]
    assert robot.body.accel[2] == pytest.approx(MOON_M_S2, abs=0.1)
    assert robot.body.data.body("base_link").xpos == pytest.approx(robot.truth().position_m)
    assert robot.truth().q == pytest.approx(STAND_POSE_RAD, abs=0.05) and len(clouds[0]) > 10_000


def test_a_trial_runs_on_it():
    def effort_nm(engine):
        (run,) = simulate(Bundle.load("default"), [Trial()], load_limits(), Hardware(), 2.1, engine=engine)
        return run.rms_nm[2::3].mean()

    assert effort_nm("moon") < 0.5 * effort_nm("mujoco")


def test_the_trainer_runs_on_it():
    backend = type("MoonBackend", (MujocoBackend,), {"engine": "moon"})(WorldSpec(1, 0.01, threads=1))
    backend.write(torch.arange(1), robots(1, (0, 0, 2)))
    backend.step(torch.zeros(1, 12))
    assert backend.read().lin_vel_world[0, 2] == pytest.approx(-0.01 * MOON_M_S2, rel=1e-3)


def test_an_unknown_engine_is_refused():
    with pytest.raises(Go2Error, match="unknown engine 'mujoko'; did you mean 'mujoco'"):
        make(engine="mujoko")

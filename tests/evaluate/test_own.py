"""`simulate`, as a user calls it."""

import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

from go2_policy import Command, Go2Error
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import LYING_POSE_RAD, STAND_POSE_RAD
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.terrain.scenes import named_terrain
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.spread import Spread
from go2_tools.evaluate.trials import Start, Trial
from go2_tools.evaluate.world import TrialWorld


def test_the_manuals_example_finds_what_a_load_costs(capsys):
    page, names = (Path(__file__).parents[2] / "docs/experiments.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    runs = names["runs"]
    empty, loaded = runs.metrics["power"]
    assert runs.stops == [0, 0] and 0 < empty.std < loaded.mean - empty.mean
    assert min(run.position_m[-1, 2] for run in runs) > 0.28 and runs[0].time_s[[0, -1]] == pytest.approx(
        [2, 3.99]
    )
    assert f"loaded: 0 of 3 stopped, speed {names['loaded']}, power" in capsys.readouterr().out


def test_an_interval_is_students():
    spread = Spread.of([1, 2, None, 6])  # A table gives t = 4.303 for two degrees of freedom.
    assert (spread.mean, spread.std) == (3, pytest.approx(7**0.5))
    assert spread.interval == pytest.approx(4.303 * (7 / 3) ** 0.5, rel=1e-4) and str(spread) == "3.0 ± 6.6"
    assert (Spread.of([5]).interval, str(Spread.of([5])), Spread.of([]).mean) == (None, "5", None)


def test_a_seed_gives_the_same_run_in_any_company():
    short = {"seconds": 0.3, "settle_s": 0}
    (alone,) = simulate("default", [Command(0.5)], seeds=[2], **short)
    *_, other, same = simulate("default", [Command(), Command(0.5)], seeds=3, **short)
    assert same.q == pytest.approx(alone.q, abs=1e-4) and abs(other.q - alone.q).max() > 0.01


def test_starts_later_commands_dynamics_and_stops(tmp_path):
    (tmp_path / "robot.yaml").write_text("{delay_ms: 4, payload_kg: 1}")
    trials = [
        Trial(
            start=Start(xy_m=(1, 2), rpy_rad=(0, 0, 1), height_m=0.6, velocity_m_s=(0.5, 0, 0)), delay_ms=0
        ),
        Trial(start=Start(q=LYING_POSE_RAD)),
        Trial(command=Command(0.5), then={1: Command(-0.5)}),
        Trial(start=Start(rpy_rad=(1.5, 0, 0), height_m=0.3)),
    ]
    metrics = {"end": lambda run: run.velocity[-40:, 0].mean()}
    runs = simulate(
        "default", trials, dynamics=tmp_path / "robot.yaml", seconds=2.5, settle_s=0, metrics=metrics
    )
    thrown, lying, turning, tipped = runs
    assert thrown.position_m[10] == pytest.approx([1.05, 2, 0.6 - 9.81 * 0.1**2 / 2], abs=0.01)
    assert rpy_from_quat(thrown.quat_wxyz[0])[2] == pytest.approx(1)
    assert lying.q[0] == pytest.approx(LYING_POSE_RAD) and lying.stop != "collapse"
    assert [(run.trial.delay_ms, run.trial.payload_kg) for run in runs[:2]] == [(0, 1), (4, 1)]
    assert turning.velocity[80:100, 0].mean() > 0.3 and runs.metrics["end"][2].mean < -0.3
    assert tipped.stop.startswith("tilt") and (runs.stops[3], runs.metrics["end"][3].mean) == (1, None)


@pytest.mark.parametrize("name", ["rough", "stairs", "stairs_down:5"])
def test_a_robot_starts_on_the_ground_whose_heights_are_what_rays_meet(name):
    trials = [Trial(start=Start(xy_m=(2.6, 0.3)))]
    world = TrialWorld(trials, Dynamics(), STAND_POSE_RAD, ground=named_terrain(name))
    places_m, data = np.random.default_rng(0).uniform((-1.9, -1.5), (2.1, 1.5), (40, 2)), world.posed()
    hits_m = [
        5 - mujoco.mj_ray(world.model, data, [*xy, 5], [0, 0, -1], None, 1, -1, None) for xy in places_m
    ]
    assert np.mean(abs(world.ground_height_m(places_m[None])[0] - hits_m) < 1e-4) >= 0.95
    feet_m = np.array([[data.site(f"{leg}_foot").xpos[:2] for leg in ("FR", "FL", "RR", "RL")]])
    assert (world.soles_m() - world.ground_height_m(feet_m)).min() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: simulate("default", [Command()], seconds=1), "nothing is measured"),
        (lambda: simulate("default", [Command()], seeds=0), "nothing to run"),
        (lambda: simulate("default", [Command()], ground="ruogh"), "did you mean 'rough'"),
        (lambda: simulate("default", [Trial(slope_deg=5)], ground="rough"), "leave one out"),
        (lambda: simulate("default", [Trial(then={9: Command()})]), "raise seconds"),
        (lambda: Trial(Command()), "name a trial's fields"),
        (lambda: Trial(delay_ms=-1), "0 or more"),
        (lambda: Start(q=[0, 1]), "12 finite numbers"),
    ],
)
def test_bad_input_is_refused(call, said):
    with pytest.raises(Go2Error, match=said):
        call()

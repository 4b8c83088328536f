"""`go2 watch`, from the run's end to the stage. test_chromium.py has its page."""

import contextlib

import mujoco
import numpy as np
import pytest

pytest.importorskip("viser")

from go2_policy.cli.main import main
from go2_training.progress.broadcast import Broadcast
from go2_training.progress.watch import Gallery, Receiver
from support.training import idle, make_env

STAIRS = {"kind": "mesh", "levels": 2, "start_levels": [1, 1], "tile_m": 4, "start_within_m": 1}


def roll_out(env, broadcast):
    for _ in range(3):
        env.step(idle(env))
        broadcast.capture()
    broadcast.send("so far")


def test_a_run_writes_nothing_until_it_is_watched_and_the_watcher_leaves_nothing(tmp_path):
    env = make_env(count=40)
    broadcast = Broadcast(env, tmp_path)
    roll_out(env, broadcast)
    assert not list(tmp_path.iterdir())
    with contextlib.closing(Receiver(tmp_path)) as receiver:
        for _ in range(3):
            receiver.update()
            roll_out(env, broadcast)
        assert receiver.rollout["qpos"].shape == (3, 16, 19) and "so far" in Gallery(receiver).banner().lines
    roll_out(env, broadcast)
    assert not list(tmp_path.iterdir())


def test_the_stage_has_the_runs_robots_and_its_height_points_lie_on_the_drawn_ground(tmp_path):
    env = make_env({"terrain": STAIRS}, count=7)
    broadcast, receiver = Broadcast(env, tmp_path), Receiver(tmp_path)
    for _ in range(2):
        receiver.update()
        roll_out(env, broadcast)
    receiver.update()
    receiver.step = -1
    gallery = Gallery(receiver)
    points_m = gallery.pose()[1][::9].astype(float)
    model, data = gallery.stage.model, gallery.stage.data
    np.testing.assert_allclose(data.qpos.reshape(7, 19)[:, 7:], env.state.robots.q, atol=1e-6)
    gallery.stage.pose(
        model.qpos0 - 100 * (np.arange(model.nq) % 19 == 2), np.zeros(28, bool)
    )  # Out of the way.
    down, above_m = np.array([0.0, 0, -1]), np.array([0, 0, 1.0])
    drops_m = [
        mujoco.mj_ray(model, data, x + above_m, down, None, 1, -1, np.zeros(1, np.int32)) for x in points_m
    ]
    assert np.ptp(points_m[:, 2]) > 0.2 and drops_m == pytest.approx([1.0] * len(drops_m), abs=0.01)


def test_a_folder_that_holds_no_run_is_refused(tmp_path, capsys):
    assert main(["watch", str(tmp_path)]) == 2 and "holds no run" in capsys.readouterr().err

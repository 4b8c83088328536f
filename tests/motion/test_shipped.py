"""The shipped clips against MuJoCo's idea of the robot."""

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.physics.model")

import mujoco

from go2_policy.motion.files import load_clip, shipped_clips
from go2_sim_bridge.physics.model import add_robot, new_world

KEYFRAMED = ["bow", "dance", "hop", "nudge_box", "sit", "wave"]


def centres_of_mass(clip):
    """Also checks that nothing but a foot touches the floor, and that no two parts touch."""
    spec = new_world(0.002)
    add_robot(spec)
    model = spec.compile()
    data, centres_m = mujoco.MjData(model), []
    for pose in clip.table[:, :19]:
        data.qpos[:] = pose
        mujoco.mj_fwdPosition(model, data)
        touching = {model.geom(geom).name.split("_")[-1] for geom in data.contact.geom.ravel()}
        assert touching <= {"floor", "foot"}
        centres_m.append(data.subtree_com[1].copy())
    return np.array(centres_m)


def test_all_load_and_start_and_end_at_rest_on_four_feet():
    assert {*KEYFRAMED, "walk", "trot", "pace", "bound", "pronk", "push_box"} <= set(shipped_clips())
    for name in shipped_clips():
        clip = load_clip(name)
        ends = clip.frames([0, len(clip)])
        assert ends.contact.all() and abs(ends.lin_vel).max() < 0.1, name


@pytest.mark.parametrize("name", KEYFRAMED)
def test_the_ground_could_bear_a_keyframed_clip_without_it_tipping_or_slipping(name):
    clip = load_clip(name)
    centres_m = centres_of_mass(clip)
    forces = np.diff(centres_m, 2, axis=0) / clip.dt**2 + [0, 0, 9.81]
    planted = clip.feet_m[1:-1, :, 2] < 0.0221
    for centre_m, force, feet_m, down in zip(centres_m[1:], forces, clip.feet_m[1:], planted):
        if down.any():
            assert np.hypot(*force[:2]) < 0.5 * force[2]
            pressure_m = centre_m[:2] - centre_m[2] * force[:2] / force[2]
            corners = np.array([feet_m[leg, :2] for leg in (0, 1, 3, 2) if down[leg]])  # Anticlockwise.
            (dx, dy), (x, y) = (np.roll(corners, -1, 0) - corners).T, (pressure_m - corners).T
            assert ((dx * y - dy * x) / np.hypot(dx, dy)).min() > 0.02


def test_the_hop_falls_freely_while_its_feet_are_off_the_ground():
    clip = load_clip("hop")
    flying = np.flatnonzero(clip.feet_m[..., 2].min(1) > 0.0221)
    fit = np.polyfit(flying * clip.dt, centres_of_mass(clip)[flying, 2], 2)
    assert len(flying) >= 10 and 2 * fit[0] == pytest.approx(-9.81, rel=0.06)

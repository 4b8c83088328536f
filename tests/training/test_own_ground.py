"""Tiles from a plugin's function and from a scene file, in training, the simulator and the check."""

import mujoco
import numpy as np
import pytest
import torch

from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.plugins import add_tile
from go2_sim_bridge.physics.scenes import build_model, scene_terrain
from go2_tools.evaluate.ground import crossed
from go2_training.config import load_config
from support.training import make_env

pytestmark = pytest.mark.usefixtures("own_plugins")
KERB = """<mujoco><worldbody><geom type="plane" size="0 0 1"/>
<geom type="box" pos="{x} 0 0" size="0.3 9 0.4"/></worldbody></mujoco>"""


def kerb(x_m, y_m, difficulty, rng):
    return 0.4 * difficulty * (abs(x_m - 1.5) < 0.3)


def terrain(**more):
    return {"terrain": {"kind": "mesh", "levels": 3, "shares": {"kerb": 1}, **more}}


def ray_height_m(scene, x_m, y_m):
    model = build_model(scene, 0.002)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return 5 - mujoco.mj_ray(model, data, [x_m, y_m, 5], [0, 0, -1], None, 1, -1, np.zeros(1, np.int32))


@pytest.mark.parametrize("source", ["steps", "smooth", "file"])
def test_it_grows_with_the_level_and_the_simulator_has_what_training_had(source, tmp_path):
    (tmp_path / "kerb.xml").write_text(KERB.format(x=1.5))
    files = {"kerb": str(tmp_path / "kerb.xml")} if source == "file" else {}
    if not files:
        add_tile("kerb", kerb, steps=source == "steps")
    ground = make_env(terrain(files=files), count=2).ground
    centres_m = torch.tensor([[3.0, 3.0], [9.0, 3.0], [15.0, 3.0]])
    for offset_m, heights_m in (((1.5, 0.0), [0, 0.2, 0.4]), ((1.0, 0.0), [0] * 3), ((1.5, 2.6), [0] * 3)):
        assert ground.height(centres_m + torch.tensor(offset_m)).tolist() == pytest.approx(heights_m)
    ground.grade(torch.arange(2), torch.tensor([3.0, 0.0]), torch.full((2,), 3.0), torch.zeros(2).bool())
    assert ground.levels.tolist() == [1, 0] and ground.mean_levels() == {"kerb": 0.5}
    load_config("quick", {"env": terrain(files=files)}).write(tmp_path / "config.yaml")
    assert ray_height_m(f"{tmp_path}/kerb:1", 1.5, 0.5) == pytest.approx(0.2, abs=1e-4)
    assert bool(ground.terrain.field) == (source == "smooth") and len(ground.terrain.boxes) < 20


def test_the_check_tells_the_level_that_is_crossed_from_the_one_that_is_not():
    add_tile("kerb", kerb, steps=True)
    bundle = Bundle.load("default")
    given = bundle, load_limits(), bundle.hardware()
    assert [crossed(*given, scene_terrain(name), "mujoco") for name in ("kerb:0", "kerb:7")] == [1, 0]


def test_a_wrong_tile_is_refused(tmp_path):
    add_tile("flawed", lambda x, y, difficulty, rng: np.zeros(3))
    add_tile("endless", lambda x, y, difficulty, rng: x * np.nan)
    (tmp_path / "far.xml").write_text(KERB.format(x=8))
    for name, words in (("flawed", "a height for each point"), ("endless", "NaN"), ("kerb", "unknown tile")):
        with pytest.raises(Go2Error, match=words):
            scene_terrain(f"{name}:0")
    with pytest.raises(Go2Error, match="move its boxes there"):
        make_env(terrain(files={"kerb": str(tmp_path / "far.xml")}))
    with pytest.raises(Go2Error, match="give the tile kerb a share"):
        make_env(terrain(files={"kerb": "x.xml"}, shares={"flat": 1}))

"""Clips in the player, and a policy's latents in the live view."""

import numpy as np
import pytest
from PIL import Image

from go2_policy.cli.main import main
from go2_policy.motion.files import load_clip
from go2_sim_bridge.view import meshes
from go2_sim_bridge.view.charts import latent_map
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.stage import Stage

BLUE, ORANGE, WHITE = [28, 126, 214], [247, 103, 7], [255, 255, 255]


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    monkeypatch.setattr(meshes, "_folder", lambda: None)


@pytest.mark.parametrize("in_place", [True, False])
def test_on_the_grid_each_prop_and_support_keeps_its_place_beside_its_own_robot(in_place):
    clips = [load_clip(name) for name in ("push_box", "bow", "nudge_box")]
    head = Playhead([Recording.of(clip) for clip in clips])
    head.in_place = in_place
    head.seek(3.2)
    (poses, contacts), stage = head.poses(), Stage(robots=3, props=[clip.prop for clip in clips])
    stage.pose(np.append(poses, head.boxes()), contacts)
    pushed_m, nudged_m, table_m = stage.data.xpos[-3:]
    assert pushed_m - poses[0, :3] == pytest.approx(clips[0].prop.position_m[160] - clips[0].position_m[160])
    assert nudged_m - poses[2, :3] == pytest.approx([0.43, 0, -0.04])
    assert table_m - poses[2, :3] == pytest.approx([0.46, 0, -0.22])


def test_a_clip_is_filmed_backwards_with_its_box(tmp_path):
    path = tmp_path / "box.gif"
    assert main(["motion", "play", "push_box", "--speed=100", "--reverse", f"--video={path}"]) == 0
    with Image.open(path) as film:
        red, _, blue = np.asarray(film.convert("RGB"), int).T
        assert film.n_frames == 2 and (red > blue + 80).mean() > 0.02


@pytest.mark.parametrize(
    "words", [["bow", "--speed=0"], ["bow", "--video=bow.avi"], ["bow"] * 65, ["nothing"]]
)
def test_a_mistake_is_one_line(words, capsys):
    assert main(["motion", "play", *words]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_the_latents_picture_has_a_band_for_each_and_is_blank_where_no_policy_ran():
    ages_s = np.arange(-2.0, -0.99, 0.02)
    picture = latent_map(ages_s, np.stack([np.where(ages_s < -1.5, -1, 1), np.ones_like(ages_s)], -1))
    assert picture[0, [100, 160, 190, 245]].tolist() == [WHITE, BLUE, ORANGE, WHITE]
    assert picture[-1, 160].tolist() == ORANGE

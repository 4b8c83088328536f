"""More clips than are held at once, and a trial of them all."""

import types

import pytest
import torch

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.motion.files import load_clip, save_clip
from go2_training.config import load_config
from go2_training.latent.sweep import sweep
from go2_training.latent.track import TrackTask
from go2_training.latent.tracker import Tracker
from go2_training.motion.rotation import Rotation
from support.runs import curve, train

FEW = {"speeds": [], "made_up": 0}


@pytest.fixture
def pattern(tmp_path):
    """Five short clips. No robot can keep to the last, which hangs in the air."""
    for number in range(5):
        clip = load_clip("bow", end_s=0.4 + 0.1 * number)
        clip.position_m[:, 2] += 0.5 * (number == 4)
        save_clip(clip, tmp_path / f"{number}.json")
    return f"{tmp_path}/*.json"


def task(pattern, **motions):
    env = {"count": 2, "episode": {"length_s": 0.1}, "motions": {"clips": [pattern], **FEW, **motions}}
    return TrackTask.create(load_config("tracker", {"env": env}), 0, "cpu", 1)


def test_clips_that_fail_are_loaded_more_often_and_none_is_forgotten():
    rotation, times = Rotation(list("abcdef"), 2), dict.fromkeys("abcdef", 0)
    for _ in range(300):
        rotation.advance(torch.tensor([1.0 if name == "c" else 0.01 for name in rotation.loaded]))
        times.update({name: times[name] + 1 for name in rotation.loaded})
    assert times.pop("c") > 280 and 20 < min(times.values()) <= max(times.values()) < 100


def test_a_part_is_loaded_and_changed_and_a_resumed_run_holds_the_same_part(pattern):
    first, seen = task(pattern, most_loaded=2, reload_every=2), []
    for iteration in range(1, 21):
        first.review(iteration, None, None)
        seen.append(first.env.library.names[:2])
    assert len(first.env.library) == 4 and seen[1::2][:-1] == seen[2::2]
    assert {name for names in seen for name in names} == set("01234")
    second = task(pattern, most_loaded=2)
    second.env.load_state_dict(first.env.state_dict())
    assert second.env.library.names == first.env.library.names


def test_a_bad_clip_is_refused_at_the_start_though_it_is_not_loaded_yet(pattern, tmp_path):
    (tmp_path / "5.json").write_text("{")
    with pytest.raises(Go2Error, match=r"5\.json"):
        task(pattern, most_loaded=1)
    with pytest.raises(Go2Error, match="no file matches"):
        task(f"{tmp_path}/*.txt")


def test_the_ranks_share_out_every_clip_and_play_each_to_its_end(pattern):
    tracker, sums = Tracker.load(Bundle.load("tracker")), []
    for rank in (0, 1):
        env = task(pattern).env
        ranks = types.SimpleNamespace(rank=rank, size=2, total=lambda own: sums.append(own) or sum(sums))
        figures = sweep(env, tracker, ranks)
    assert [own[:2].tolist() for own in sums] == [[3, 2], [2, 2]]
    assert figures["clips/count"] == 5 and figures["clips/finished"] == 0.8
    assert len(env.library) == 10 and env.episode_steps == 5 and not env.statistics.take()


def test_a_run_logs_its_trials(pattern, tmp_path):
    motions = (
        f"env.motions={{clips: ['{pattern}'], speeds: [], made_up: 0, most_loaded: 2, evaluate_every: 2}}"
    )
    train(tmp_path / "run", "tracker", "--iterations=4", "--workers=1", "env.count=4", "ppo.steps=6", motions)
    assert curve(tmp_path / "run", "clips/count") == [5, 5]

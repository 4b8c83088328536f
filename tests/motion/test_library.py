import io
import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from go2_policy.errors import Go2Error
from go2_policy.motion.files import load_clip
from go2_training.motion.library import MotionLibrary, Placement
from go2_training.motion.sampler import AdaptiveSampler


@pytest.fixture(scope="module")
def library():
    return MotionLibrary(["bow", "hop", "trot", "nudge_box"], 0.02, mirror=False)


def sampler_of(library, seed=0, **options):
    return AdaptiveSampler(library, torch.Generator().manual_seed(seed), **options)


def practise(sampler, library, steps=300):
    """Episodes of a tracker that always fails at the hop's take-off, and nowhere else."""
    clip, frame = sampler.sample(64)
    for _ in range(steps):
        frame += 1
        failed = (clip == 1) & (frame == 76)
        sampler.record(clip, frame, failed)
        over = failed | (frame >= library.lengths[clip] - 1)
        clip[over], frame[over] = sampler.sample(int(over.sum()))
    return sampler


def test_future_frames_are_each_clips_own_and_never_those_of_the_next(library):
    future = library.future(torch.tensor([0, 1]), torch.tensor([195, 60]), torch.tensor([0, 4, 20]))
    for row, (name, frames) in enumerate([("bow", [195, 199, 200]), ("hop", [60, 64, 80])]):
        for ours, theirs in zip(future, load_clip(name).frames(frames)):
            assert ours[row].numpy() == pytest.approx(theirs, abs=1e-5)


def test_clips_are_resampled_unrolled_mirrored_and_brought_to_the_origin():
    loop = replace(load_clip("hop"), loop=True).placed((3, 4), 1.0)
    library = MotionLibrary([loop, "wave"], 0.04)
    assert library.names == ["hop", "wave", "hop_mirrored", "wave_mirrored"]
    assert library.lengths.tolist() == [161, 143] * 2
    frames = library.frames(torch.tensor([0, 1, 3]), torch.tensor([0, 60, 60]))
    assert frames.position_m[0, :2].tolist() == [0, 0] and frames.quat_wxyz[0, 0] == 1
    assert frames.contact[1:].tolist() == [[0, 1, 1, 1], [1, 0, 1, 1]]


def test_each_environment_gets_its_own_clips_prop_and_support_in_its_own_place(library):
    placement = Placement(
        torch.tensor([[10.0, 0, 0], [0, 5, 1], [0, 0, 0]]), torch.tensor([0, math.pi / 2, 0])
    )
    clip, frame = torch.tensor([3, 3, 0]), torch.tensor([0, 160, 0])
    props = library.props(clip, frame, placement)
    assert props.present.tolist() == [True, True, False] and not props.size_m[2].any()
    assert props.position_m[:2].numpy() == pytest.approx(
        np.array([[10.46, 0, 0.27], [0, 5.53, 1.27]]), abs=1e-5
    )
    assert props.support_position_m[1].numpy() == pytest.approx([0, 5.56, 1.09], abs=1e-5)
    robot = library.future(clip, frame, torch.tensor([0, 1]), placement)
    assert robot.position_m[1, 0].numpy() == pytest.approx([0, 5.1, 1.31], abs=1e-5)
    assert robot.quat_wxyz[1, 0].numpy() == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5], abs=1e-6)


def test_a_hard_clip_gets_more_of_the_draws_and_they_start_before_its_hard_part(library):
    shares = {}
    for adaptive in (False, True):
        sampler = practise(sampler_of(library, adaptive=adaptive), library)
        clip, frame = sampler.sample(4000)
        shares[adaptive] = torch.bincount(clip) / 4000
        assert shares[adaptive].numpy() == pytest.approx(sampler.clip_shares().numpy(), abs=0.03)
    print(f"the hard clip's share: {shares[False][1]:.2f} evenly, {shares[True][1]:.2f} adaptively")
    assert shares[False].numpy() == pytest.approx(0.25, abs=0.03)
    assert shares[True][1] > 0.6 and shares[True].min() > 0.025
    assert (frame[clip == 1] < 76).float().mean() > 0.7
    assert sampler.statistics()["effective_bins"] < 3 < sampler_of(library).statistics()["effective_bins"]


def test_a_clips_weight_scales_its_draws():
    library = MotionLibrary([replace(load_clip("hop"), weight=3.0), "trot"], 0.02, mirror=False)
    assert sampler_of(library).clip_shares().tolist() == pytest.approx([0.75, 0.25])


def test_ranks_that_saw_different_things_agree_after_a_sync_and_count_nothing_twice(library):
    ranks = [practise(sampler_of(library, seed, memory=1.0), library, 100) for seed in (1, 2)]
    both = sum(rank.state_dict()["counts"] for rank in ranks)
    assert not torch.allclose(ranks[0].clip_shares(), ranks[1].clip_shares())
    for rank in ranks:
        rank.sync(lambda own: both)
        rank.sync(lambda own: 2 * own)
        assert torch.equal(rank.state_dict()["counts"], both)
    assert torch.equal(ranks[0].clip_shares(), ranks[1].clip_shares())


def test_saved_state_brings_the_same_draws_back_and_fits_no_other_library(library):
    sampler, file = practise(sampler_of(library), library, 100), io.BytesIO()
    torch.save(sampler.state_dict(), file)
    state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    resumed = sampler_of(library)
    resumed.load_state_dict(state)
    assert torch.equal(resumed.clip_shares(), sampler.clip_shares())
    with pytest.raises(Go2Error, match="other clips"):
        sampler_of(MotionLibrary(["bow"], 0.02)).load_state_dict(state)


def test_evaluation_deals_every_clip_from_its_start_and_teaches_nothing(library):
    sampler = sampler_of(library)
    sampler.evaluate()
    first, frames = sampler.sample(3)
    assert not sampler.visited_all and not frames.any()
    sampler.record(first, frames, torch.ones(3, dtype=torch.bool))
    assert [*first.tolist(), *sampler.sample(2)[0].tolist()] == [0, 1, 2, 3, 0] and sampler.visited_all
    assert not sampler.state_dict()["counts"].any()


def test_a_library_past_its_limit_is_refused_before_it_is_built():
    slow = replace(load_clip("bow"), dt=3.0)  # 600 s.
    with pytest.raises(Go2Error, match="limit of 5,000,000 frames"):
        MotionLibrary([slow] * 84, 0.02)


def test_building_a_library_takes_under_twice_its_tables():
    clips = [replace(load_clip("bow"), dt=0.1)] * 20
    tracemalloc.start()
    library = MotionLibrary(clips, 0.02)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * int(library.lengths.sum()) * (41 + 21) * 4

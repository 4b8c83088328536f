import pytest
import torch

from go2_policy.pipeline.commands import COLUMN, GAITS, TIMING, Command
from go2_policy.pipeline.gait import gait_state
from go2_training.env.commands import Commands
from go2_training.env.config import steps_in
from go2_training.env.random import Random
from support.training import env_config, make_env

JUDGED = [
    "tracking_lin_vel",
    "tracking_ang_vel",
    "tracking_contacts_shaped_force",
    "tracking_contacts_shaped_vel",
]
MIDDLE = 10 * 21 + 10


def drawn(*changes, count=2000, preset="walk_these_ways"):
    config = env_config(*changes, preset=preset, count=count)
    commands = Commands(config, JUDGED, Random(0, torch.device("cpu")))
    commands.redraw(torch.arange(count))
    return commands


def test_each_gait_starts_with_25_of_441_bins_reaching_1_19():
    commands = drawn()
    assert commands.curriculum.weights.shape == (4, 441)
    assert commands.curriculum.weights.sum(1).tolist() == [25] * 4
    assert commands.trained().ranges["vx"] == (-1.19, 1.19)
    assert 1.17 < commands.values[:, 2].abs().max() <= 1.191


def test_all_fifteen_commands_fill_their_ranges_and_slow_ones_become_zero():
    commands = drawn()
    for name in (
        "vy",
        "body_height",
        "frequency",
        "swing_height",
        "pitch",
        "stance_width",
        "stance_length",
        "aux",
    ):
        (low, high), values = commands.trained().ranges[name], commands.values[:, COLUMN[name]]
        assert [values.min(), values.max()] == pytest.approx([low, high], abs=0.01 * (high - low))
    assert commands.values[:, [COLUMN["duty"], COLUMN["roll"]]].unique(dim=0).tolist() == [[0.5, 0]]
    speeds = commands.values[:, :2].norm(dim=1)
    assert (speeds == 0).any() and speeds[speeds > 0].min() > 0.2


def test_a_success_raises_its_bin_twice_and_its_neighbours_once_in_its_own_gait():
    curriculum = drawn(count=1).curriculum
    curriculum.weights.zero_()
    curriculum.succeed(torch.tensor([2]), torch.tensor([MIDDLE]))
    block = curriculum.weights.view(4, 21, 21)[2, 9:12, 9:12]
    assert block.flatten().tolist() == pytest.approx([0.2] * 4 + [0.4] + [0.2] * 4)
    assert curriculum.weights.sum() == pytest.approx(2.0)
    curriculum.succeed(torch.tensor([2] * 9), torch.tensor([MIDDLE] * 9))
    assert curriculum.weights.unique().tolist() == [0, 1]


@pytest.mark.parametrize(
    "terms, steps, opens",
    [
        ([0.81, 0.71, 0.09, 0.09], 500, True),
        ([0.79, 0.71, 0.09, 0.09], 500, False),
        ([0.81, 0.69, 0.09, 0.09], 500, False),
        ([0.81, 0.71, 0.11, 0.09], 500, False),
        ([0.81, 0.71, 0.09, 0.11], 500, False),
        ([1.0, 1.0, 0.0, 0.0], 440, False),  # Perfect, until it fell.
    ],
)
def test_the_curriculum_grows_only_when_all_four_thresholds_are_met(terms, steps, opens):
    commands = drawn(count=50)
    for _ in range(steps):
        commands.score(torch.tensor(terms).expand(50, 4))
    commands.redraw(torch.arange(50))
    assert (commands.curriculum.weights.sum() > 100) == opens


def test_a_range_is_promised_only_once_every_gait_has_reached_it():
    commands, edge = drawn(count=1), torch.tensor([MIDDLE + 2 * 21] * 5)
    for grid in range(4):
        assert commands.trained().ranges["vx"] == (-1.19, 1.19)
        commands.curriculum.succeed(torch.tensor([grid] * 5), edge)
    assert commands.trained().ranges["vx"] == (-1.19, 1.667)


@pytest.mark.parametrize("mode, grids", [("gaitwise", 4), ("balanced", 1)])
def test_the_four_gaits_are_equally_likely(mode, grids):
    commands = drawn({"commands": {"gait_mode": mode}})
    timings, counts = commands.values[:, TIMING].unique(dim=0, return_counts=True)
    assert set(map(tuple, timings.tolist())) == set(GAITS.values())
    assert counts.tolist() == pytest.approx([500] * 4, abs=70)
    assert len(commands.curriculum.weights) == grids


@pytest.mark.parametrize("pacing_offset", [False, True])
@pytest.mark.parametrize("gait, partner", [("trot", 3), ("pace", 2), ("bound", 1)])
def test_pace_and_bound_do_not_swap_names(gait, partner, pacing_offset):
    only = {"commands": {"gait_shares": {name: int(name == gait) for name in GAITS}}}
    changes = only, {"policy": {"gait": {"pacing_offset": pacing_offset}}}
    commands, spec = drawn(*changes, count=20), env_config(*changes, preset="walk_these_ways").policy.gait
    phase = gait_state(torch.zeros(20, 1), commands.values, spec).phase
    assert (phase == phase[:, :1]).all(0).nonzero().flatten().tolist() == [0, partner]
    assert commands.trained().gaits == (gait,)


def test_without_binary_phases_a_gait_spreads_a_quarter_cycle():
    trots = {"binary_phases": False, "gait_shares": {"pace": 0, "bound": 0, "pronk": 0}}
    timing = drawn({"commands": trots}).values[:, TIMING]
    assert timing.amin(0).tolist() == pytest.approx([0.25, 0, 0], abs=0.01)
    assert timing.amax(0).tolist() == pytest.approx([0.75, 0, 0], abs=0.01)


@pytest.mark.parametrize("mode, shifts", [("exclusive", 1), ("free", 3)])
def test_exclusive_mode_keeps_one_shift_and_free_mode_all(mode, shifts):
    timing = drawn({"commands": {"gait_mode": mode, "binary_phases": False}}).values[:, TIMING]
    assert (timing > 0).sum(1).unique().tolist() == [shifts]


def test_defaults_follow_the_speed_as_they_do_on_the_robot():
    values = drawn(preset="agile", count=200).values
    speed = values[:, :2].norm(dim=1)
    assert speed.max() > 1.4
    torch.testing.assert_close(values[:, COLUMN["frequency"]], 2.5 + (speed - 1).clamp(min=0) * 1.1 / 2.5)


def test_each_gaits_command_ranges_are_logged():
    commands = drawn()
    commands.curriculum.weights[2] = 1.0  # The bound's.
    commands.redraw(torch.arange(2000))
    metrics = commands.metrics()
    for gait, reach, area in ("trot", 1.19, 25 / 441), ("bound", 5, 1):
        ends = [
            metrics[f"commands/{gait}/{end}_{name}"] for name in ("vx", "yaw_rate") for end in ("min", "max")
        ]
        assert ends == pytest.approx([-reach, reach] * 2, rel=0.03)
        assert metrics[f"commands/{gait}/open"] == pytest.approx(area)


def test_intervals_are_rounded_not_truncated():
    assert int(0.58 / 0.02) == 28 and steps_in(0.58, 0.02) == 29
    assert steps_in(0.001, 0.02) == 1


def test_no_gait_is_drawn_beyond_its_own_top_speed():
    values = drawn({"policy": {"commands": {"top_speeds_m_s": {"pronk": 0.4}}}}).values
    pronking = (values[:, 5:8] == 0).all(1)
    assert 0.35 < values[pronking, 0].abs().max() <= 0.4 and values[~pronking, 0].abs().max() > 0.95


def test_a_share_of_the_commands_leaves_every_posture_at_its_default():
    values = make_env({"commands": {"default_share": 0, "all_default_share": 0.3}}, count=400).commands.values
    plain = values[:, COLUMN["swing_height"]] == 0.07
    assert plain.float().mean().item() == pytest.approx(0.3, abs=0.06)
    assert (values[plain, COLUMN["frequency"]] == 3).all() and values[plain, 0].std() > 0.3


@pytest.mark.parametrize("margin", [1.0, 1.5])
def test_twists_are_drawn_up_to_a_margin_beyond_what_the_robot_would_accept(margin):
    commands = drawn(
        {"commands": {"margin": margin, "curriculum": {"vx": None, "yaw_rate": None}}}, count=300
    )
    spec = commands.trained()
    loads = [spec.load(Command(**dict(zip(COLUMN, row)))) for row in commands.values.tolist()]
    assert max(loads) == pytest.approx(margin, rel=1e-4) and min(loads) < 0.5


def test_a_trained_bundle_records_what_goes_together():
    spec = make_env({"policy": {"commands": {"together": {"turn_m_s2": 1.25}}}}).commands.trained()
    assert spec.model_dump(exclude_none=True)["together"] == {
        "stride": 1,
        "turn_m_s2": 1.25,
        "budget": 3,
        "other_gaits": 1,
    }

"""The dashboard's keys, panel and banner, in lockstep with a session."""

import math

import numpy as np
import pytest

from go2_policy.bundle.bundle import Bundle
from go2_sim_bridge.view.charts import line_chart
from go2_sim_bridge.view.fault_panel import EXAMPLES
from go2_sim_bridge.view.pages import Input, Pages, Tab
from support.rig import standing_bundle
from support.view import PATIENCE_S, Desk, hold_clips, until


@pytest.fixture
def desk():
    return Desk(standing_bundle())


def test_space_halts_while_w_is_held_and_w_steers_again_once_pressed_anew(desk):
    desk.held = ["KeyW"]
    desk.until(lambda: desk.twist[0] > 0.3)
    desk.press("Space")
    desk.wait(1)
    assert desk.twist == (0, 0, 0)
    desk.held = []
    desk.frame()
    desk.held = ["KeyW"]
    desk.until(lambda: desk.twist[0] > 0.3)


def test_a_halt_outlasts_a_silence_of_the_tab_that_holds_w(desk):
    desk.held = ["KeyW"]
    desk.until(lambda: desk.twist[0] > 0.3)
    desk.press("Space")
    desk.dashboard.update(desk.dashboard._report, [], [])
    desk.wait(1)
    assert desk.twist == (0, 0, 0)


def test_steering_a_robot_that_only_stands_says_why_nothing_happens(desk):
    desk.click("Stand")
    desk.until(lambda: desk.dashboard.banner().next == "Walk")
    assert "only while it walks" not in desk.text
    desk.held = ["KeyW"]
    desk.frame()
    assert "only while it walks" in desk.text
    desk.set("vx, m/s", 0.5)
    assert "refused: it steers only while it walks" in desk.text


@pytest.mark.parametrize("value", [2.01, -1.01, float("nan"), "fast", True])
def test_a_value_outside_the_trained_range_is_refused(desk, value):
    desk.set("vx, m/s", value)
    desk.wait(0.2)
    assert desk.twist == (0, 0, 0) and "refused: vx, m/s goes from -1 to 2" in desk.text


def test_an_old_picture_zeroes_the_sliders_and_neither_steers_nor_starts_a_clip(desk):
    desk.set("vx, m/s", 0.4)
    desk.until(lambda: desk.twist[0] == 0.4)
    desk.picture_age_s = 1.1
    desk.until(lambda: desk.twist[0] == 0)
    desk.held = ["KeyW"]
    desk.click("Perform")
    desk.set("vx, m/s", 0.4)
    desk.wait(0.2)
    assert desk.twist == (0, 0, 0) and "the picture is old" in desk.text and "bow" not in desk.text
    desk.picture_age_s, desk.held = 0.0, []
    desk.wait(0.2)
    assert desk.twist == (0, 0, 0)


def test_a_page_that_says_it_does_not_steer_does_not_until_the_key_is_pressed_anew(desk):
    desk.held = ["KeyW"]
    desk.until(lambda: desk.twist[0] > 0.3)
    desk.steers_for_s = 0.0
    desk.until(lambda: desk.twist[0] == 0, within_s=2)
    desk.set("vx, m/s", 0.4)
    desk.steers_for_s = PATIENCE_S
    desk.wait(0.2)
    assert desk.twist == (0, 0, 0) and "let go" in desk.text and "the picture is old" in desk.text
    desk.held = []
    desk.frame()
    desk.held = ["KeyW"]
    desk.until(lambda: desk.twist[0] > 0.3)


def test_a_tap_on_the_gamepad_between_two_frames_stops_it(desk):
    events = [event for buttons in ([1], []) for event in desk.tab.hear(Input(buttons=buttons))]
    desk.frame(*(event[1:] for event in events))
    desk.until(lambda: desk.now.mode == "stopped", within_s=0.2)


def test_of_a_sliders_drag_only_the_end_comes_before_a_stop():
    pages, tab = Pages(()), Tab()
    drag = [("pitch", step / 100) for step in range(30)]
    pages._events.extend(tab.hear(Input(changed=[("Push", "Left"), ("Push", "Left"), *drag])))
    pages._events.extend(tab.hear(Input(pressed=["KeyX"])))
    assert [event.value or event.name for event in pages.events()] == ["Left", "Left", 0.29, "KeyX"]


def test_a_click_walks_it_there_by_odometry_which_need_not_agree_with_the_picture():
    desk = Desk(Bundle.load("default"))
    desk.robot.body.position_m[:2] += (3, 2)
    desk.frame(clicked_m=(2.4, 2.8, 0.0))
    assert "1.0 m to go" in desk.text
    desk.until(lambda: not desk.dashboard.goal_m)
    desk.wait(0.6)
    assert desk.twist == (0, 0, 0) and math.dist(desk.robot.truth().position_m[:2], (2.4, 2.8)) < 0.2


def test_a_click_is_under_the_rules_of_any_other_velocity(desk):
    ahead_m = (2.0, 0.0, 0.0)
    for change in ({"held": ["KeyQ"]}, {"picture_age_s": 1.1}, {}):
        desk.held, desk.picture_age_s = [], 0.0
        desk.frame(clicked_m=ahead_m)
        desk.until(lambda: desk.twist[0] > 0.1)
        vars(desk).update(change) if change else desk.press("Space")
        desk.until(lambda: desk.twist[0] == 0 and not desk.dashboard.goal_m, within_s=1)
    desk.frame(clicked_m=ahead_m)
    desk.until(lambda: "gave up: the robot gets no nearer" in desk.text)  # This policy only stands.
    desk.frame(clicked_m=(30.0, 0.0, 0.0))
    assert "refused: that is 30 m away" in desk.text
    desk.set("Click to go", False)
    desk.frame(clicked_m=ahead_m)
    assert not desk.dashboard.goal_m
    desk.set("Click to go", True)
    desk.picture_age_s = 1.1
    desk.frame(clicked_m=ahead_m)
    assert "refused: the picture is old" in desk.text and not desk.dashboard.goal_m


def test_get_up_is_offered_as_soon_as_it_has_flipped_and_halt_withdraws_it(desk):
    desk.robot.inject({"kind": "flip"})
    desk.until(lambda: desk.now.mode == "stopped", within_s=0.1)
    desk.frame(("next", "Get up"))
    assert "as soon as it lies still" in desk.text
    desk.press("Space")
    for _ in range(60):
        desk.frame()
        assert desk.now.mode == "passive" and desk.dashboard.banner().next == "Get up"


def test_the_next_step_does_not_depend_on_how_the_advice_is_worded(monkeypatch):
    monkeypatch.setattr("go2_policy.safety.lying.CURE", "turn it over")
    desk = Desk(standing_bundle(), get_up_policy="none")
    desk.robot.inject({"kind": "flip"})
    desk.until(lambda: desk.now.mode == "stopped", within_s=0.1)
    desk.press("KeyR")
    desk.until(lambda: desk.dashboard.banner().next == "Set upright", within_s=5)
    assert "turn it over" in desk.text


def test_obstacles_can_be_ignored_only_with_the_lidar_on(desk):
    assert "Ignore obstacles Heed obstacles" not in desk.rows
    seeing = Desk(standing_bundle(), lidar=True)
    seeing.click("Ignore obstacles")
    seeing.until(lambda: "does not halt at drops" in seeing.text, within_s=1)


def test_a_push_is_in_the_robots_own_frame(desk):
    desk.robot.body.quat_wxyz[:] = [0, 0, 0, 1]
    desk.click("Left")
    desk.frame()
    assert desk.robot.body.world_vel[1] < -0.3


def test_a_clip_is_named_while_it_plays_its_latents_are_plotted_and_halt_ends_it(desk, monkeypatch):
    hold_clips(monkeypatch).set()
    desk.click("Perform")
    until(lambda: desk.now.mode == "performing", desk.frame)
    desk.click("Perform")
    assert "performing bow" in desk.text and "another clip" in desk.text
    assert desk.dashboard.plots()[-1].title.startswith("Latents")
    desk.press("Space")
    desk.until(lambda: "not played: cancelled" in desk.text, within_s=2)


def follow_next(desk):
    """Each step that is offered must be accepted."""
    end_s = desk.robot.time_s + 40
    while desk.now.mode != "walking" or desk.now.reason:
        assert desk.robot.time_s < end_s, f"a dead end: {desk.text}"
        if step := desk.dashboard.banner().next:
            desk.frame(("next", step))
            assert "refused" not in desk.text or step == "Set upright"
        desk.frame()


@pytest.mark.parametrize("seed", range(3))
def test_from_wherever_faults_and_buttons_lead_the_next_steps_lead_back_to_walking(seed, monkeypatch):
    hold_clips(monkeypatch).set()
    desk, rng = Desk(Bundle.load("default"), policies=("agile",)), np.random.default_rng(seed)
    buttons = [
        (name, x) for name, row in desk.rows.items() if row["kind"] == "buttons" for x in row["options"]
    ]
    moves = [*EXAMPLES, *buttons][seed::3]  # Between them, the seeds make every move.
    for pair in np.array_split(rng.permutation(len(moves)), len(moves) // 2):
        for move in (moves[index] for index in pair):
            if move in EXAMPLES:
                desk.set("Fault", move)
                desk.click("Inject")
            else:
                desk.frame(move)
            desk.wait(rng.choice([0.1, 0.7]))
        follow_next(desk)
        assert desk.robot.truth().position_m[2] > 0.15


def test_a_chart_puts_each_value_at_its_height_on_an_axis_that_holds_them_all():
    svg = line_chart(np.array([-5.0, -2.5, 0.0]), np.array([[2.0], [np.nan], [-1.0]]), [""], least=0.5)
    assert 'points="300 180 1550 660 2800 900"' in svg and ">-2</text>" in svg

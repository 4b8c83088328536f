"""The page in real Chromium. Screenshots are left in pytest's temporary folder."""

import re
import sys

import numpy as np
import pytest

from go2_policy.bundle.bundle import Bundle
from go2_policy.robot.joints import LEGS
from support.browser import address_in, banner, chromium, click, dark_share, open_page, screenshot
from support.bundles import make_bundle
from support.rig import is_damping
from support.ros import Running
from support.view import NO_BROWSER, Watched, until

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def gait_of(contacts):
    """From (samples, legs): whose steps the front left foot shares."""
    together = {leg: (contacts[:, LEGS.index("FL")] == contacts[:, LEGS.index(leg)]).mean() for leg in LEGS}
    lead = together["RR"] - together["RL"]
    return "trot" if lead > 0.3 else "pace" if lead < -0.3 else None


def true_gait(sim):
    return gait_of(np.array([truth.foot_contact for _, truth in list(sim.history)]))


def plotted_gait(page):
    contacts = np.zeros((280, 4), bool)
    paths = page.evaluate(
        "legs => legs.map(leg => document.getElementById('footfalls-' + leg)?.outerHTML)", LEGS
    )
    for leg, path in enumerate(paths):
        for start, end in re.findall(r"M(\d+) \d+H(\d+)", path or ""):
            contacts[int(start) : int(end), leg] = True
    return gait_of(contacts[30:])


def set_number(page, label, value):
    field = page.locator(f"xpath=//label[.='{label}']/following::input[@type='text'][1]")
    field.fill(str(value), force=True)
    field.blur()


def test_the_page_draws_the_robot_a_key_walks_it_a_button_changes_its_gait_and_stop_damps_it(
    browser, tmp_path
):
    with Watched(Bundle.load("default")).running() as sim, open_page(browser, sim.address) as page:
        until(lambda: "walking" in banner(page))
        until(lambda: 0.0005 < dark_share(page, tmp_path / "1-standing.png") < 0.3)

        start_m = sim.robot.truth().position_m
        page.keyboard.down("w")
        until(lambda: np.linalg.norm(sim.robot.truth().position_m - start_m) > 1)
        until(lambda: true_gait(sim) == plotted_gait(page) == "trot")
        assert dark_share(page, tmp_path / "2-trot.png") > 0.0005, "the view has not followed the robot"

        click(page, "pace")
        until(lambda: true_gait(sim) == plotted_gait(page) == "pace")
        screenshot(page, tmp_path / "3-pace.png")

        stop = page.locator("#go2-stop").bounding_box()
        page.mouse.click(stop["x"] + 50, stop["y"] + 50)
        until(lambda: sim.now.mode == "stopped" and is_damping(sim.robot.motor_command))
        assert sim.now.reason == "emergency stop requested"
        until(lambda: sim.robot.truth().position_m[2] < 0.15 and sim.now.reason in banner(page))
        screenshot(page, tmp_path / "4-stopped.png")


def test_a_clip_sliders_a_gamepad_and_mishaps_reach_the_robot_and_a_closed_tab_halts_it(browser, tmp_path):
    commands = {"ranges": {"vx": [-1, 1], "body_height": [-0.1, 0.05]}}
    bundle = Bundle.load(make_bundle(tmp_path / HOSTILE, commands=commands))
    with Watched(bundle).running() as sim, open_page(browser, sim.address) as page:
        until(lambda: HOSTILE in banner(page))
        page.get_by_text("Actions", exact=True).wait_for(state="attached")
        assert not page.get_by_text("Latents", exact=True).count()
        click(page, "Perform")
        page.get_by_text("Latents", exact=True).wait_for(state="attached")
        sim.wait(1.5)
        screenshot(page, tmp_path / "latents.png")
        click(page, "Walk")
        until(lambda: sim.now.mode == "walking")

        set_number(page, "body height, m", -0.04)
        until(lambda: sim.now.command.body_height == -0.04)
        assert not page.get_by_text("frequency").count() and not page.locator("img[src=x]").count()

        page.evaluate(
            "navigator.getGamepads = () => [{mapping: 'standard', axes: [0, 1, 0, 0], buttons: []}]"
        )
        until(lambda: sim.twist[0] < -0.2)
        page.evaluate("navigator.getGamepads = () => []")
        until(lambda: sim.now.source == "none")

        click(page, "Inject")
        until(lambda: sim.robot.schedule.conditions.states.delay_s == 0.02)
        click(page, "Clear faults")
        until(lambda: sim.robot.schedule.conditions.states.delay_s == 0)
        start_y = sim.robot.truth().position_m[1]
        click(page, "Left")
        until(lambda: max(truth.position_m[1] for _, truth in list(sim.history)) > start_y + 0.02)

        until(lambda: sim.twist[0] > 0, lambda: set_number(page, "vx, m/s", 0.4))
        page.close()
        until(lambda: sim.twist == (0, 0, 0) and sim.now.source == "none")
        assert sim.now.mode == "walking"


def test_the_player_steps_by_key_and_saves_a_video(browser, tmp_path):
    code = f"""
from go2_sim_bridge.view.player import play
from go2_sim_bridge.view.recording import Recording
q = [[0, 0.8, -1.5] * 4] * 2 + [[0, 0.2, -1] * 4]
pose = [[0, 0, 0.32]] * 3, [[1, 0, 0, 0]] * 3, q, [[1, 0, 0, 1]] * 3
play([Recording(name, [5, 5.04, 5.12], *pose) for name in ({HOSTILE!r}, "second")], port=0)
"""
    with Running([sys.executable, "-c", code], **NO_BROWSER) as player:
        with open_page(browser, address_in(lambda: player.output)) as page:
            until(lambda: "2 recordings" in banner(page))
            for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight"):
                page.keyboard.press(key)
            until(lambda: "0.040 of 0.120 s, paused" in banner(page))
            until(lambda: dark_share(page, tmp_path / "player.png") > 0.0005)
            with page.expect_download() as download:
                click(page, ".gif")
            assert download.value.path().read_bytes().startswith(b"GIF89a")
        player.ctrl_c()
        assert player.wait() == 0 and "Traceback" not in player.output

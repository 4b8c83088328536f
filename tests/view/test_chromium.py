"""The page in real Chromium. Screenshots are left in pytest's temporary folder."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.robot.joints import LEGS
from go2_sim_bridge.view.fault_panel import EXAMPLES
from support.browser import (
    address_in,
    banner,
    chromium,
    click,
    dark_share,
    is_old,
    open_page,
    screenshot,
    slowed,
    unfold,
)
from support.bundles import make_bundle
from support.dds import private_domain
from support.rig import is_damping
from support.ros import GO2, Probe, Running, launch, need_ros, new_domain
from support.runs import TINY
from support.view import NO_BROWSER, Tab, Watched, hold_clips, until

HOSTILE = "<img src=x onerror=alert(1)>"
SIDES = (("left", "right"), ("top", "bottom"))
NOTE_CHANGES = """() => {
  const send = WebSocket.prototype.send;
  window.changes = [];
  WebSocket.prototype.send = function (text) {
    const { changed = [], pressed = [] } = text === "taken" ? {} : JSON.parse(text);
    changes.push(...changed, ...pressed);
    window.socket = this;
    send.call(this, text);
  };
}"""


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


@pytest.fixture(scope="module")
def opened(browser):
    with Watched(Bundle.load("default"), policies=("agile",)).running() as sim, open_page(
        browser, sim.address
    ) as page:
        page.evaluate(NOTE_CHANGES)
        unfold(page)
        yield sim, page


@pytest.fixture
def driven(opened):
    """The one session, walking on the spot in its own gait."""
    sim, page = opened
    page.keyboard.up("w")
    page.evaluate("document.activeElement.blur()")
    click(page, "Halt")
    follow_next(sim, page)
    # A key that is down as a halt is heeded does not steer. The second click is heeded in a later frame.
    for _ in range(2):
        until(lambda: sim.session.runner.set_gait(Command(frequency=3.0)).accepted)
        click(page, "Defaults")
        until(lambda: sim.now.gait.frequency is None)
    until(lambda: sim.twist == (0, 0, 0))
    changes(page)
    return opened


def follow_next(sim, page):
    """Gives the steps that were offered."""
    steps, end_s = [], sim.robot.time_s + 20

    def step():
        if label := page.evaluate("(b => (b.click(), b.value))(document.getElementById('go2-next'))"):
            steps.append(label)
        assert sim.robot.time_s < end_s, banner(page)

    machine = sim.session.runner.core.machine  # A robot that was asked to stand still walks for a moment.
    until(lambda: machine.goal == sim.now.mode == "walking" and banner(page).startswith("walking"), step)
    return list(dict.fromkeys(steps))


def field(page, label, kind="text"):
    return page.locator(f"[type={kind}][aria-label='{label}']")


def type_in(page, label, text):
    field(page, label).evaluate("box => (box.focus(), box.select())")
    page.keyboard.type(text)


def hold(page, key, done):
    """On a busy machine the picture may grow old, and the key must then be pressed anew."""

    def again():
        if "let go" in banner(page):
            page.keyboard.up(key)
            until(lambda: "let go" not in banner(page))
            page.keyboard.down(key)

    page.keyboard.down(key)
    until(done, again)


def mouse_click(page, label):
    button = page.locator(f"xpath=//button[.='{label}']").first
    box = button.evaluate("button => (button.scrollIntoView(), button.getBoundingClientRect())")
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def click_ground(page):
    page.mouse.click(40, 300)


def choose(page, label, option):
    select = page.locator(f"select[aria-label='{label}']")
    select.focus()
    select.select_option(option, force=True)


def changes(page):
    return page.evaluate("changes.splice(0)")


# The tests that start programs of their own come first, so that the shared session does not run beside them.


def test_under_go2_launch_sim_it_steers_lists_a_fault_cancels_a_clip_and_stops(
    browser, tmp_path, monkeypatch
):
    need_ros()
    monkeypatch.setenv("BROWSER", NO_BROWSER["BROWSER"])
    (scenario := tmp_path / "scenario.yaml").write_text("events: [{kind: flip, at_s: 9000}]")
    arguments = {"policy": make_bundle(tmp_path), "scenario": scenario}
    arguments.update(lockstep=True, headless=False, view_port=0)
    with private_domain() as domain, launch("sim", new_domain(), dds_domain=domain, **arguments) as stack:
        with open_page(browser, address_in(lambda: stack.output)) as page:
            until(lambda: banner(page).startswith("walking"))
            until(lambda: "at 9000 s flip" in banner(page) and "simulated in MuJoCo" in banner(page))
            until(lambda: "m to go" in banner(page), lambda: click_ground(page))
            hold(page, "s", lambda: "vx -0.50" in banner(page))
            page.keyboard.up("s")
            click(page, "Inject")
            until(lambda: "faults in force: delay" in banner(page))
            click(page, "Clear")
            until(lambda: "faults" not in banner(page))
            until(lambda: "bow: Halt cancels" in banner(page), lambda: click(page, "Perform"))
            click(page, "Halt")
            until(lambda: "not played: cancelled" in banner(page))
            page.keyboard.press("x")
            until(lambda: "emergency stop" in banner(page))
        stack.ctrl_c()
        assert stack.wait() == 0 and "Traceback" not in stack.output


def test_a_real_robots_page_shows_it_and_obeys_nothing(browser, monkeypatch):
    need_ros()
    monkeypatch.setenv("BROWSER", NO_BROWSER["BROWSER"])
    ros_domain, arguments = new_domain(), {"interface": "lo", "headless": False, "view_port": 0}
    with private_domain() as domain, Running([*GO2, "bridge", f"--domain={domain}", "--headless"]) as robot:
        robot.expect("Ctrl-C")
        with launch("robot", ros_domain, dds_domain=domain, allow_unchecked=True, **arguments) as stack:
            address = address_in(lambda: stack.output)
            with open_page(browser, address) as page, Tab(address) as tab, Probe(
                ros_domain, "", stack
            ) as probe:
                until(lambda: "REAL ROBOT · default · read-only" in banner(page) and not is_old(page))
                assert page.locator("#go2-header button:visible, #go2-panel button").count() == 0
                page.keyboard.press("2")
                tab.send(
                    pressed=["Digit2", "KeyX"], changed=[["Lie down Stand Walk", "Stand"], ["Leg", "RR"]]
                )
                page.locator("[aria-pressed=true]", has_text="RR").wait_for(state="attached")
                assert probe.collect("status", type(probe.status))[-1].state == "waiting"


def test_the_player_shows_names_as_text_steps_and_saves_videos_in_the_tab_that_asked_though_reloaded(
    browser, tmp_path
):
    code = f"""
from go2_sim_bridge.view import meshes
from go2_sim_bridge.view.player import play
from go2_sim_bridge.view.recording import Recording
meshes._folder = lambda: None
q = [[0, 0.8, -1.5] * 4] * 2 + [[0, 0.2, -1] * 4]
pose = [[0, 0, 0.32]] * 3, [[1, 0, 0, 0]] * 3, q, [[1, 0, 0, 1]] * 3
play([Recording({HOSTILE!r}, [5, 5.04, 5.12], *pose)], port=0)
"""
    with Running([sys.executable, "-c", code], **NO_BROWSER) as player:
        address, downloads = address_in(lambda: player.output), []
        with open_page(browser, address) as page, Tab(address) as other:
            page.on("download", lambda download: downloads.append(download))
            until(lambda: HOSTILE in banner(page))
            for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight"):
                page.keyboard.press(key)
            until(lambda: "0.040 of 0.120 s, paused" in banner(page))
            for label in (".gif", ".webp"):
                click(page, label)
            page.reload()
            until(lambda: len(downloads) >= 2, lambda: banner(page))
            files = {x.suggested_filename: x.path().read_bytes()[:4] for x in downloads}
            assert files == {"go2.gif": b"GIF8", "go2.webp": b"RIFF"}
            assert "download" not in other.state and not is_old(page)
        player.ctrl_c()
        assert player.wait() == 0 and "Traceback" not in player.output


@pytest.mark.slow
def test_go2_watch_shows_a_run_as_it_trains(browser, tmp_path):
    run, terrain = tmp_path / "run", "env.terrain={levels: 1, tile_m: 4, shares: {rough: 0, obstacles: 0}}"
    with Running([*GO2, "train", "rough", "--out", run, *TINY, terrain]) as training:
        training.expect("iteration")
        training.process.nice(10)
        with Running([*GO2, "watch", run, "--port=0"], **NO_BROWSER) as watcher:
            with open_page(browser, address_in(lambda: watcher.output)) as page:
                until(lambda: "robot 1, asked for vx" in banner(page))
                type_in(page, "Robot", "7\n")
                until(lambda: "robot 7" in banner(page))
                picture = np.asarray(screenshot(page, tmp_path / "watch.png").convert("RGB")).astype(int)
                assert (picture[..., 0] > picture[..., 2] + 100).sum() > 200, "no orange height points"
            watcher.ctrl_c()
            assert watcher.wait() == 0 and not (run / ".watching").exists()


def test_the_page_draws_the_robot_a_key_walks_it_a_button_changes_its_gait_and_stop_damps_it(
    driven, tmp_path
):
    sim, page = driven
    hold(page, "w", lambda: np.linalg.norm(sim.robot.truth().position_m[:2]) > 1)
    hold(page, "w", lambda: true_gait(sim) == plotted_gait(page) == "trot")
    assert 0.0005 < dark_share(page, tmp_path / "trot.png") < 0.3, "the view has not followed the robot"
    click(page, "pace")
    hold(page, "w", lambda: true_gait(sim) == plotted_gait(page) == "pace")
    page.keyboard.up("w")

    page.mouse.click(50, 50)
    until(lambda: sim.now.mode == "stopped" and is_damping(sim.robot.motor_command))
    until(lambda: sim.robot.truth().position_m[2] < 0.15 and "emergency stop requested" in banner(page))
    click(page, "Set upright")


def test_a_click_on_the_ground_walks_it_there_and_neither_a_drag_nor_leaving_a_field_does(driven):
    sim, page = driven
    field(page, "vx, m/s").focus()
    click_ground(page)
    page.mouse.down()
    page.mouse.move(70, 300, steps=2)
    page.mouse.up()
    sim.wait(1)
    assert {now.source for now, _ in list(sim.history)[-50:]} == {"none"} and "refused" not in banner(page)
    until(lambda: "m to go" in banner(page), lambda: click_ground(page))
    until(lambda: any(sim.twist))
    page.reload()
    until(lambda: sim.twist == (0, 0, 0) and banner(page).startswith("walking"))
    assert "to go" not in banner(page)
    page.evaluate(NOTE_CHANGES)
    unfold(page)


def test_a_number_is_sent_on_enter_as_it_was_meant_or_not_at_all(driven):
    sim, page = driven
    for text, value in {"0,3": 0.3, "1e-1": 0.1, "-.5": -0.5, "0,125": 0.125, "+2E-1": 0.2}.items():
        type_in(page, "vx, m/s", text)
        assert changes(page) == []
        page.keyboard.press("Enter")
        assert changes(page) == [["vx, m/s", value]]
    for text in ("20", "1,000", "0.1.2", "0'3", "1e", "w2", "-"):
        type_in(page, "vx, m/s", f"{text}\n")
        assert changes(page) == [] and field(page, "vx, m/s").evaluate("box => box.validationMessage")
    until(lambda: sim.twist[0] == 0.3, lambda: type_in(page, "vx, m/s", "0,3\n"))
    type_in(page, "body height, m", "-5e-2\n")
    until(lambda: sim.now.command.body_height == -0.05)


def test_the_number_that_a_box_shows_is_the_one_that_is_used(driven):
    _, page = driven
    type_in(page, "by, m/s", "9")
    mouse_click(page, "Left")
    assert changes(page) == []
    type_in(page, "by, m/s", "0.1")
    mouse_click(page, "Left")
    assert changes(page) == [["by, m/s", 0.1], ["Push", "Left"]]
    type_in(page, "pitch, rad", "0.1")
    page.keyboard.press("Tab")
    assert changes(page) == [["pitch, rad", 0.1]]
    for leave in (lambda: mouse_click(page, "Halt"), lambda: page.mouse.click(200, 300)):
        type_in(page, "vx, m/s", "2")
        leave()
        assert set(changes(page)) <= {"Space"} and field(page, "vx, m/s").input_value() == "0"


def test_from_any_field_only_the_stop_and_halt_keys_act(driven):
    sim, page = driven
    fields = page.locator("#go2-panel :is([type=text], [type=range], select)")
    acted = fields.evaluate_all("""fields => fields.map(field => {
      const codes = ["ArrowDown", "ArrowLeft", "Digit1", "Digit3", ...field.type === "range" ? [] : ["KeyW"]];
      field.focus();
      for (const code of [...codes, "Space"]) field.dispatchEvent(new KeyboardEvent("keydown", { code }));
      return [field.ariaLabel, changes.splice(0)];
    })""")
    assert len(acted) > 15 and all(keys == ["Space"] * (label != "with") for label, keys in acted)

    field(page, "vx, m/s", "range").focus()
    page.keyboard.press("End")
    field(page, "pitch, rad", "range").focus()
    page.keyboard.press("ArrowDown")
    ((label, value),) = changes(page)
    assert label == "pitch, rad" and -0.05 < value < 0 and page.locator("#go2-typing").is_visible()
    hold(page, "w", lambda: sim.twist[0] > 0.2)
    type_in(page, "vy, m/s", "0 1\n")  # Space, with W still held.
    until(lambda: sim.twist == (0, 0, 0) and sim.now.source == "none")
    page.keyboard.up("w")
    choose(page, "Clip", "push_box")
    changes(page)
    page.keyboard.press("3")
    type_in(page, "with", "x 3")
    assert changes(page) == ["Digit3"] and field(page, "with").input_value() == "x 3"
    page.keyboard.press("Escape")
    type_in(page, "vx, m/s", "xr")
    assert changes(page) == ["Escape", "KeyX"]
    until(lambda: sim.now.mode == "stopped")


def test_the_faults_in_force_are_listed_and_each_can_be_cleared(driven):
    sim, page = driven
    for kind, settings in (("weak_motor", "joint: FR_hip, strength: 0.9"), ("delay", "ms: 2")):
        choose(page, "Fault", kind)
        type_in(page, "with", settings)
        click(page, "Inject")
    until(lambda: "weak_motor: joint FR_hip_joint, strength 0.9; delay: ms 2" in banner(page))
    click(page, "Clear")
    until(lambda: "faults in force: delay" in banner(page))
    conditions = sim.robot.schedule.conditions
    assert conditions.states.delay_s == 0.002 and conditions.motor_strength.min() == 1
    click(page, "Clear")
    until(lambda: "faults" not in banner(page))


def inject(page, kind):
    choose(page, "Fault", kind)
    until(lambda: page.locator("[aria-label=with]").input_value() == EXAMPLES[kind])
    click(page, "Inject")


def test_a_fallen_robot_is_called_so_shows_its_true_speed_and_gets_up(driven, tmp_path):
    sim, page = driven
    inject(page, "flip")
    until(lambda: sim.now.fallen)
    sim.wait(2.5)  # Until it has stopped rocking.
    until(lambda: "has fallen" in banner(page) and "0.00 m/s" in banner(page))
    page.screenshot(path=tmp_path / "fallen.png")
    assert follow_next(sim, page) == ["Get up", "Walk"]


@pytest.mark.parametrize(
    ("kind", "warning"),
    [("hot_motor", "hot motor"), pytest.param("motor_off", "motor off", marks=pytest.mark.slow)],
)
def test_a_motor_fault_is_named_once_and_the_next_step_clears_it(driven, kind, warning):
    sim, page = driven
    inject(page, kind)
    until(lambda: sim.now.mode in ("passive", "stopped") and banner(page).startswith(sim.now.mode.value))
    assert banner(page).count(warning) == 1
    assert follow_next(sim, page)[0] == "Clear faults"
    until(lambda: warning not in banner(page))


def test_the_gait_and_the_policy_in_use_are_marked(driven):
    sim, page = driven
    for button, marked in (
        ("pace", "pace"),
        ("Defaults", "trot"),
        ("agile", "agile"),
        ("default", "default"),
    ):
        click(page, button)
        page.locator("[aria-pressed=true]", has_text=marked).wait_for(state="attached")
        assert marked in (sim.now.command.gait or "trot", Path(sim.now.policy).name)


@pytest.mark.parametrize("button", ["Stand", pytest.param("Halt", marks=pytest.mark.slow)])
def test_a_clip_is_named_and_can_be_cancelled_while_it_loads(driven, button, monkeypatch):
    sim, page = driven
    loaded = hold_clips(monkeypatch)
    choose(page, "Clip", "bow")
    until(lambda: "preparing bow" in banner(page), lambda: click(page, "Perform"))
    click(page, button)
    until(lambda: sim.feed._source._performance.cancelled)
    loaded.set()
    until(lambda: "not played: cancelled" in banner(page))
    assert sim.now.mode != "performing"


def test_a_frozen_scene_says_so_and_does_not_steer_but_still_stops(driven):
    sim, page = driven
    hold(page, "w", lambda: sim.twist[0] > 0.2 and not is_old(page))
    page.evaluate("window.paused = []")  # No frame is drawn, and the page's other scripts run on.
    until(lambda: is_old(page))
    sim.wait(1.5)
    assert sim.twist == (0, 0, 0) and is_old(page)
    page.keyboard.press("x")
    until(lambda: sim.now.mode == "stopped")
    page.keyboard.up("w")
    page.evaluate("paused.forEach(requestAnimationFrame); paused = null")
    until(lambda: not is_old(page))


NOTE_FRAMES = """() => {
  const part = (name) => document.getElementById("go2-" + name);
  window.noted = [];
  window.onSlowFrame = () => noted.push(part("title").textContent);
}"""


@pytest.mark.parametrize(
    ("stop", "frames"),
    [("x", 12), *(pytest.param(stop, 150, marks=pytest.mark.slow) for stop in ("x", "STOP"))],
)
def test_a_slow_page_has_no_backlog_stops_the_robot_and_does_not_steer_when_it_says_so(driven, stop, frames):
    sim, page = driven
    hold(page, "w", lambda: sim.twist[0] > 0.2)
    page.evaluate(NOTE_FRAMES)
    with slowed(page, frames_a_second=2.5):
        page.evaluate("{ const end = Date.now() + 1500; while (Date.now() < end); }")  # It says so for sure.
        until(lambda: sim.twist == (0, 0, 0))
        while page.evaluate("noted.length") < frames:
            sim.wait(0.4)
            assert all(now.command.vx == 0 for now, _ in list(sim.history)[-20:])
        mouse_click(page, stop) if stop == "STOP" else page.keyboard.press(stop)
        until(lambda: sim.now.mode == "stopped" and is_damping(sim.robot.motor_command))
        sim.wait(0.3)  # For the view to hear of it.
        page.evaluate("noted = []")
        until(lambda: page.evaluate("noted.includes('stopped')"))
        assert page.evaluate("noted.indexOf('stopped')") <= 2, "frames with the banner out of date"
    until(lambda: not is_old(page) and not is_old(page, "late"))


def test_a_page_that_hears_nothing_says_so_and_a_stop_outlasts_a_broken_socket(driven):
    sim, page = driven
    sim.view.suspend()
    try:
        until(lambda: is_old(page) and is_old(page, "late"))
    finally:
        sim.view.resume()
    until(lambda: not is_old(page, "late"))
    page.evaluate("socket.close(); dispatchEvent(new KeyboardEvent('keydown', { code: 'KeyX' }))")
    until(lambda: sim.now.mode == "stopped" and banner(page).startswith("stopped"))
    page.keyboard.up("x")
    unfold(page)


def test_a_gamepad_steers(driven):
    sim, page = driven
    pad = "y => { navigator.getGamepads = () => [{mapping: 'standard', axes: [0, y, 0, 0], buttons: []}] }"
    until(lambda: sim.twist[0] < -0.2, lambda: page.evaluate(pad, 0 if "let go" in banner(page) else 0.5))
    page.evaluate("navigator.getGamepads = () => []")
    until(lambda: sim.now.source == "none")


@pytest.mark.parametrize("size", [(1280, 720), (860, 700), (390, 800), (720, 540)])
def test_at_any_width_nothing_covers_the_robot_a_plot_or_the_stop_button(opened, size, tmp_path):
    _, page = opened
    page.set_viewport_size(dict(zip(("width", "height"), size)))
    ids = ["root", "go2-banner", "go2-stop", "go2-panel", "go2-plots"]
    boxes = page.evaluate("ids => ids.map(id => document.getElementById(id).getBoundingClientRect())", ids)
    scene, banner_box, stop, panel, plots = boxes
    page.screenshot(path=tmp_path / f"{size[0]}.png")

    def overlap(a, b):
        return all(min(a[end], b[end]) > max(a[start], b[start]) + 1 for start, end in SIDES)

    assert not any(overlap(a, b) for a in (scene, banner_box, stop) for b in (panel, plots))
    assert scene["width"] >= 390 and scene["height"] > 240 and stop["width"] > 80
    assert banner_box["bottom"] < scene["top"] + scene["height"] / 2

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from rosbags.highlevel import AnyReader

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.codec import decode_state
from go2_policy.recording import log_writer, messages, recorder
from go2_policy.recording.containers import read_mcap
from go2_policy.recording.log import read_log
from go2_policy.recording.overview import Overview
from go2_policy.recording.recorder import Recorder
from go2_policy.recording.replay import Replay
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session
from support.bundles import TERMS, make_bundle
from support.captures import real_state
from support.dds import eventually
from support.rig import HASTY, standing_bundle


def make_session(bundle=None):
    robot = SimulatedRobot(Scenario(start="standing", released=True))
    return Session(robot, bundle or standing_bundle(), HASTY, Options(on_robot=False, autostart=True))


def observing(terms):
    return {"terms": [*terms, {"name": "lin_vel"}], "history": [0, 1, 4]}


def walk(session, seconds):
    while session.started_s is None:
        assert session.robot.time_s < 10
        session.advance(0.1)
    for _ in range(round(seconds * 10)):
        session.runner.set_velocity(0.3, 0.0, 0.2)
        session.advance(0.1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A walk, a stand, a second walk and a fall: the log's folder, and every event as the loop saw it."""
    folder = tmp_path_factory.mktemp("run")
    session = make_session(Bundle.load(make_bundle(folder / "policy", 0.005, observation=observing(TERMS))))
    tap = session.runner.core.events.tap(10**6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        with Recorder(session.runner.core, folder / "run.mcap"):
            walk(session, 1.2)
            session.runner.request("stand")
            session.advance(1.0)
            session.runner.request("walk")
            walk(session, 1.0)
            session.robot.inject({"kind": "flip"})
            session.advance(0.1)
    return folder, tap.drain()


def of_kind(events, kind):
    return [event.data for event in events if event.kind == kind]


def replay(capsys, *arguments, status=0):
    assert main(["replay", *map(str, arguments), "--json"]) == status
    return json.loads(capsys.readouterr().out)


def test_a_recording_replays_to_a_millionth_and_says_why_it_stopped(run, capsys, tmp_path):
    folder, events = run
    report = replay(capsys, folder / "run.mcap", "--plot", tmp_path / "run.png")
    assert report["steps"] == len(of_kind(events, "policy_step")) > 100
    assert sum(step.inputs.first for step in of_kind(events, "policy_step")) == 2
    assert report["matches"] and report["max_difference"] <= 1e-6 and not report["warnings"]
    assert report["stop_reason"].startswith("tilt") and report["robot"] == "simulated"
    assert report["bundles"][0]["path"] == str(folder / "policy")
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_replay_names_the_first_step_and_term_that_differ(run, capsys, tmp_path):
    terms = [{**term, "scale": 0.06} if term["name"] == "joint_vel" else term for term in TERMS]
    other = make_bundle(tmp_path, 0.005, observation=observing(terms))
    first = replay(capsys, run[0] / "run.mcap", "--policy", other, status=1)["first_difference"]
    assert (first["step"], first["term"], first["part"]) == (1, "joint_vel", "FR_hip_joint")
    assert first["replayed"] == pytest.approx(first["recorded"] * 0.06 / 0.05)


def test_a_log_that_begins_mid_walk_replays_after_a_few_steps(run):
    blocks, again = list(read_log(run[0] / "run.mcap")), Replay()
    for block in blocks:
        block.steps = [step for step in block.steps if step.fields["number"] > 10]
        again.see(block)
    assert again.skipped == 15 and again.steps > 75 and again.largest <= 1e-6


def test_rosbags_reads_every_message_with_the_values_that_the_loop_saw(run):
    folder, events = run
    read = {}
    with AnyReader([folder / "run.mcap"]) as bag:
        for connection, _, payload in bag.messages():
            read.setdefault(connection.topic, []).append(bag.deserialize(payload, connection.msgtype))
    pairs = {
        ("lowstate", "state"): (lambda x: x.motor_state[11].tau_est, lambda x: x.tau_est[11]),
        ("lowcmd", "command"): (lambda x: x.motor_cmd[4].q, lambda x: np.float32(x.q[4])),
        ("policy_step", "policy_step"): (lambda x: x.action.tolist(), lambda x: x.action.tolist()),
        ("transition", "transition"): (lambda x: (x.after, x.reason), lambda x: (x.after.value, x.reason)),
    }
    for (topic, kind), (theirs, ours) in pairs.items():
        assert list(map(theirs, read[f"/recorded/{topic}"])) == list(map(ours, of_kind(events, kind)))
    assert read["/recorded/bundle"][0].onnx.tobytes() == (folder / "policy" / "policy.onnx").read_bytes()


def test_a_real_state_survives_being_recorded():
    np.testing.assert_equal(vars(decode_state(messages.StateEncoder()(real_state()))), vars(real_state()))


def test_a_stop_saves_what_led_to_it(run, capsys):
    (saved,) = (run[0] / "go2-stack" / "stops").iterdir()
    report = replay(capsys, saved)
    assert report["matches"] and report["stop_reason"].startswith("tilt")


def test_a_stop_keeps_30_s_before_it_one_after_and_the_bundle_and_only_20_stops_are_kept(tmp_path):
    topics = [("/bundle", "a/msg/A", ""), ("/second", "a/msg/B", "")]
    recent = log_writer.Recent({"stops": str(tmp_path), "metadata": ("about", {}), "topics": topics})
    recent.add(log_writer.Frame(0, log_writer.STICKY, 0, b""))
    for second in range(2600):
        recent.add(log_writer.Frame(1, log_writer.STOP * (second % 100 == 50), second * 10**9, b""))
    saved = sorted(tmp_path.iterdir())
    newest = [(raw.topic, raw.time_ns // 10**9) for raw in read_mcap(saved[-1], [], {})]
    assert len(saved) == 20 and newest == [("/bundle", 2520), *(("/second", s) for s in range(2520, 2552))]


_DOOMED = """
import runpy, sys, time
tests = runpy.run_path(sys.argv[1])
session = tests["make_session"]()
with tests["Recorder"](session.runner.core, sys.argv[2]) as recorder:
    tests["walk"](session, 0.5)
    print(recorder._scribe.pid, session.robot.time_s, flush=True)
    time.sleep(600)
"""


@pytest.mark.parametrize("writer_too", [False, True])
def test_a_recording_is_on_disk_without_being_closed_and_opens_after_kill_9(tmp_path, writer_too):
    path, tests = tmp_path / "killed.mcap", str(Path(__file__).parents[1])
    env = {**os.environ, "XDG_STATE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", f"import sys; sys.path.append({tests!r})\n{_DOOMED}", __file__, path]

    def on_disk():
        try:
            return list(read_log(path))[-1].samples.time_s[-1] > float(seconds) - 0.01
        except Go2Error:
            return False

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env) as process:
        try:
            writer, seconds = process.stdout.readline().split()
            eventually(on_disk)
            if writer_too:
                os.kill(int(writer), signal.SIGKILL)
        finally:
            process.kill()
        process.communicate()  # The writer holds the pipe until it has finished.
    (note,) = Overview.read(path).notes
    assert on_disk() and ("cut off" if writer_too else "the controller died") in note
    assert len(list(tmp_path.glob("go2-stack/stops/*"))) == (not writer_too)


def test_a_file_cut_anywhere_gives_what_came_before_or_one_clear_error(run, tmp_path):
    data, path, counts = (run[0] / "run.mcap").read_bytes(), tmp_path / "cut.mcap", []
    for size in np.geomspace(8, len(data) - 1, 25).astype(int):
        path.write_bytes(data[:size])
        try:
            blocks = list(read_log(path))
            assert "cut off" in blocks[-1].notes[-1]
            counts.append(sum(len(block.samples) for block in blocks))
        except Go2Error as error:
            assert "cut off" in str(error)
            counts.append(0)
    assert counts == sorted(counts) and counts[-1] == len(of_kind(run[1], "state"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_ends_only_the_recording(capfd, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    session = make_session()
    with Recorder(session.runner.core, "/dev/full"):
        walk(session, 0.2)
        assert session.runner.snapshot.mode == "walking"
        session.runner.request("estop")
    errors = capfd.readouterr().err
    assert errors.count("has ended: No space left") == 1 and "Traceback" not in errors
    assert len(list(tmp_path.glob("go2-stack/stops/*"))) == 1


def test_a_simulation_that_outruns_its_recorder_waits_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_BACKLOG", 100)
    monkeypatch.setattr(recorder, "_PERIOD_S", 0.1)
    monkeypatch.setattr("go2_sim_bridge.session._PATIENCE_S", 600)
    session = make_session()
    states = session.runner.core.events.tap(10**6, ["state"])
    with Recorder(session.runner.core, tmp_path / "fast.mcap"):
        session.advance(1.0)
    assert sum(len(block.samples) for block in read_log(tmp_path / "fast.mcap")) == len(states.drain()) > 400


def test_the_loop_runs_on_while_the_writer_hangs_and_the_log_owns_up_to_the_loss(tmp_path, monkeypatch):
    monkeypatch.setattr("go2_sim_bridge.session._PATIENCE_S", 0.05)
    monkeypatch.setattr(recorder, "_BACKLOG", 300)
    session = make_session()
    with Recorder(session.runner.core, tmp_path / "slow.mcap") as recording:
        recording._scribe.send_signal(signal.SIGSTOP)
        try:
            walk(session, 0.5)
        finally:
            recording._scribe.send_signal(signal.SIGCONT)
    assert session.runner.snapshot.mode == "walking"
    assert any("messages were lost" in note for note in Overview.read(tmp_path / "slow.mcap").notes)


def test_a_recording_replaces_no_file_and_one_that_heard_no_robot_leaves_none(tmp_path):
    core, path = make_session().runner.core, tmp_path / "mine.mcap"
    with Recorder(core, path):
        pass
    assert not path.exists()
    path.write_text("mine")
    with pytest.raises(Go2Error, match="it exists"):
        Recorder(core, path)
    assert path.read_text() == "mine" and Recorder(core, tmp_path).path.parent == tmp_path

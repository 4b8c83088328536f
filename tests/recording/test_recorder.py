import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.logs import messages
from go2_policy.logs.containers import read_mcap
from go2_policy.logs.log import read_log
from go2_policy.logs.overview import Overview
from go2_policy.recording import log_writer, recorder
from go2_policy.recording.recorder import Recorder
from go2_policy.recording.replay import Replay
from go2_policy.wire.codec import decode_state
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
        with Recorder(session.runner.core, folder / "run.mcap", weights=True):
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
    assert report["bundles"][0]["name"] == "policy"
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
    (saved,) = (run[0] / "go2-stack" / "stops" / "simulated").iterdir()
    report = replay(capsys, saved)
    assert report["matches"] and report["stop_reason"].startswith("tilt")


def test_a_stop_keeps_30_s_before_it_one_after_and_the_bundle_and_only_20_stops_are_kept(tmp_path):
    topics = [("/bundle", "a/msg/A", ""), ("/second", "a/msg/B", "")]
    setup = {"stops": str(tmp_path), "metadata": ("about", {}), "topics": topics}
    recent = log_writer.Recent(setup, log_writer.Policies(""))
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
    print(recorder._writer.pid, session.robot.time_s, flush=True)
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
    assert len(list(tmp_path.glob("go2-stack/stops/simulated/*"))) == (not writer_too)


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
    with Recorder(session.runner.core, "/dev/full") as recording:
        walk(session, 0.2)
        assert session.runner.snapshot.mode == "walking"
        session.runner.request("estop")
    errors = capfd.readouterr().err
    assert recording.lost
    assert errors.count("has ended: No space left") == 1 and "Traceback" not in errors
    assert len(list(tmp_path.glob("go2-stack/stops/simulated/*"))) == 1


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
        recording._writer.send_signal(signal.SIGSTOP)
        try:
            walk(session, 0.5)
        finally:
            recording._writer.send_signal(signal.SIGCONT)
    assert session.runner.snapshot.mode == "walking"
    assert recording.lost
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


def test_two_recordings_into_one_folder_at_once_get_a_file_each(tmp_path):
    session = make_session()
    with Recorder(session.runner.core, f"{tmp_path}/logs/"), Recorder(session.runner.core, tmp_path / "logs"):
        session.advance(0.1)
    assert [len(next(read_log(path)).samples) for path in (tmp_path / "logs").iterdir()] == [50, 50]


def raw_bytes(log):
    return b"".join(raw.payload for raw in read_mcap(log, [], {})) + log.read_bytes()


@pytest.mark.parametrize("weights", [False, True])
def test_a_log_holds_no_path_and_weights_only_on_request_and_replays_here(
    tmp_path, monkeypatch, capsys, weights
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "here"))
    folder = make_bundle(tmp_path / "unpublished" / "walker", 0.005)
    spec = folder / "policy.yaml"  # As an earlier release left a tracker's.
    spec.write_text(spec.read_text().replace("a test", f"{tmp_path}/unpublished/clip.json"))
    session, log = make_session(Bundle.load(folder)), tmp_path / "run.mcap"
    with Recorder(session.runner.core, log, weights):
        walk(session, 0.2)
        session.runner.request("estop")
    (stop,) = tmp_path.glob("here/go2-stack/stops/simulated/*")
    for data in map(raw_bytes, (log, stop)):
        assert b"unpublished" not in data and str(tmp_path).encode() not in data
        assert ((folder / "policy.onnx").read_bytes()[-2000:] in data) == weights
    moved = folder.rename(tmp_path / "moved")
    assert replay(capsys, log)["matches"] and replay(capsys, stop)["matches"]

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another computer"))
    report = replay(capsys, log, status=int(not weights))
    assert report["stop_reason"] and report["matches"] is (weights or None)
    assert report["bundles_missing"] == [report["bundles"][0]["sha256"]] * (not weights)
    assert replay(capsys, log, "--policy", moved)["matches"]


def test_a_shipped_policy_replays_on_any_computer(tmp_path, monkeypatch, capsys):
    session = make_session(Bundle.load("default"))
    with Recorder(session.runner.core, tmp_path / "run.mcap"):
        walk(session, 0.1)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another computer"))
    assert replay(capsys, tmp_path / "run.mcap")["matches"]


@pytest.mark.parametrize("crash", [False, True])
def test_leaving_in_mid_walk_writes_a_stop_log_only_after_a_crash(tmp_path, monkeypatch, crash):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    session = make_session()
    with contextlib.suppress(KeyError), Recorder(session.runner.core), contextlib.closing(session.runner):
        walk(session, 0.1)
        if crash:
            raise KeyError
    assert len(list(tmp_path.rglob("*.mcap"))) == len(list(tmp_path.rglob("*.onnx"))) == crash


@pytest.mark.parametrize("rules", [{"on_robot": False}, {"on_robot": True}])
def test_no_simulation_evicts_a_real_robots_stop_log(tmp_path, monkeypatch, rules):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    stops = tmp_path / "go2-stack" / "stops"
    (stops / "simulated").mkdir(parents=True)
    for number in range(40):
        (stops / ("simulated" * (number % 2)) / f"stop-{number:06}-29990101-000000-000000.mcap").touch()
    real = sorted(stops.glob("*.mcap"))
    session = Session(SimulatedRobot(), standing_bundle(), HASTY, Options(**rules))
    with Recorder(session.runner.core, simulated=rules["on_robot"]):
        session.advance(0.1)
        session.runner.request("estop")
    simulated = sorted(stops.glob("simulated/*"))
    assert sorted(stops.glob("*.mcap")) == real and len(simulated) == 20
    assert Overview.read(simulated[-1]).about["robot"] == "simulated"


def test_one_bad_byte_costs_only_its_chunk_and_the_exit_status_says_so(run, tmp_path, capsys):
    data = bytearray((run[0] / "run.mcap").read_bytes())
    with open(run[0] / "run.mcap", "rb") as file:
        chunks = make_reader(file).get_summary().chunk_indexes
    chunk = next(x for x in chunks[1:-1] if x.message_end_time > x.message_start_time)
    data[chunk.chunk_start_offset + chunk.chunk_length // 2] ^= 0xFF
    (tmp_path / "bad.mcap").write_bytes(data)
    whole, report = replay(capsys, run[0] / "run.mcap"), replay(capsys, tmp_path / "bad.mcap", status=1)
    lost = whole["states"] - report["states"]
    assert 0 < lost <= (chunk.message_end_time - chunk.message_start_time) / 2e6 + 2
    assert "damaged" in report["warnings"][0] and report["stop_reason"] == whole["stop_reason"]


def test_no_bad_byte_changes_what_is_read_in_silence(tmp_path):
    session, path = make_session(), tmp_path / "run.mcap"
    with Recorder(session.runner.core, path):
        session.advance(0.02)
    data, about = path.read_bytes(), {}
    whole = list(read_mcap(path, [], about))
    for at in np.random.default_rng(0).integers(8, len(data), 300):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :])
        notes, said = [], {}
        with contextlib.suppress(Go2Error):
            assert (list(read_mcap(path, notes, said)) == whole and said == about) or notes


def test_logs_that_share_a_folder_are_not_read_as_one(run, tmp_path):
    for name in ("go2-robot_0.mcap", "go2-robot_1.mcap"):
        (tmp_path / name).symlink_to(run[0] / "run.mcap")
    with pytest.raises(Go2Error, match=r"several logs: name one, such as .*robot_1\.mcap"):
        list(read_log(tmp_path))

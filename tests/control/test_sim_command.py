"""`go2 sim`, as a user runs it, and the shipped policy under the safety checks."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import termios

import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.pipeline.commands import Command
from go2_policy.status.modes import Mode
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.bundles import make_bundle
from support.dds import PATIENCE_S
from support.rig import HASTY, Rig


def test_the_base_install_walks_the_shipped_policy_and_prints_one_object(tmp_path):
    unused = {
        "rclpy",
        "cyclonedds",
        "torch",
        "onnx",
        "viser",
        "trimesh",
        "websockets",
        "go2_sim_bridge.view.feed",
    }
    check = f"assert not {unused} & set(sys.modules)"
    code = f"import sys; from go2_policy.cli.main import main; assert main() == 0; {check}"
    words = ["sim", "--headless", "--seconds", "4", "--vx", "0.5", "--json"]
    report = json.loads(subprocess.check_output([sys.executable, "-c", code, *words], cwd=tmp_path))
    assert (report["fell"], report["mode"], report["seconds"]) == (False, "walking", 4)
    assert report["distance_m"] == pytest.approx(2, abs=0.5)


def test_a_policy_that_is_stopped_is_reported_as_a_fall_with_the_reason(tmp_path, capsys):
    policy = str(make_bundle(tmp_path, bias=30))
    assert main(["sim", "--policy", policy, "--headless", "--seconds", "1", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["fell"] and "runaway action" in report["reason"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--policy", "absent"], "no bundle"),
        (["--vx", "nan"], "finite"),
        (["--seconds", "0"], "above 0"),
        (["--gait", "gallop"], "unknown gait"),
        (["--torque-mode", "pd"], "unknown torque mode"),
        (["--limits", "absent.yaml"], "cannot read"),
    ],
)
def test_bad_input_is_one_line(words, cause, tmp_path, capsys):
    assert main(["sim", "--headless", "--policy", str(make_bundle(tmp_path)), *words]) == 2
    out, error = capsys.readouterr()
    assert out == "" and cause in error and error.count("\n") == 1


def test_in_a_terminal_keys_drive_and_two_ctrl_cs_leave_it_as_it_was(tmp_path):
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    attach = "import fcntl, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)"
    code = f"{attach}; from go2_policy.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "sim", "--headless", "--policy", make_bundle(tmp_path)]

    def expect(text):
        screen = b""
        while text.encode() not in screen:
            assert select.select([ours], [], [], PATIENCE_S)[0] and len(screen) < 1e5, screen[-300:]
            screen += os.read(ours, 4096)

    with subprocess.Popen(command, stdin=theirs, stdout=theirs, start_new_session=True) as process:
        try:
            expect("walking")
            os.write(ours, b"ww\x1b[Aq")
            expect("vx +0.30 vy +0.00 yaw +0.25")
            os.write(ours, b"\x03")
            expect("lying down")
            process.send_signal(signal.SIGINT)
            expect("simulated time")
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("torque_mode", ["motor_pd", "host_pd"])
def test_the_shipped_policy_trips_nothing_in_any_gait_at_top_speed_and_then_stands(torque_mode):
    robot = SimulatedRobot(Scenario(released=True))
    rig = Rig(robot, Bundle.load("default"), HASTY, on_robot=False, torque_mode=torque_mode).walk()
    for gait in rig.now.trained.gaits if torque_mode == "motor_pd" else [None]:
        assert rig.runner.set_gait(Command(gait=gait)).accepted
        rig.run(2, lambda: rig.runner.set_velocity(9, 0, 0))
        assert rig.mode is Mode.WALKING, f"{gait}: {rig.now.reason}"
    assert robot.truth().position_m[0] > 1
    rig.stand().run(1)
    assert rig.mode is Mode.STANDING and robot.truth().position_m[2] > 0.25

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml

from go2_policy import Command, Controller, RobotState
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.network import open_session
from go2_policy.cli.main import main
from go2_policy.pipeline.trace import unknown
from go2_policy.registry import load_plugin_file
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_tools.exporters.graph import to_graph
from support import foreign
from support.bundles import TERMS, VARIED, bundle_of
from support.formulas import FORMULAS, ROWS

STEPS = 1000
EXAMPLES = Path(__file__).parents[2] / "examples"
# All that a host needs. It runs without the site's .pth files, and so without our packages.
HOST = """
import importlib.util, sys
sys.path.append(sys.argv[1])
import numpy as np, onnxruntime
assert not importlib.util.find_spec("go2_policy")
for folder in sys.argv[2:]:
    session = onnxruntime.InferenceSession(folder + "/controller.onnx")
    walk = dict(np.load(folder + "/walk.npz"))
    feed = {x.name: np.full(x.shape, 0 if x.name == "state" else np.nan, "f") for x in session.get_inputs()}
    outputs = []
    for i, feed["commands"][:3] in enumerate(walk["twist"]):
        feed.update({name: walk[name][i].astype("f") for name in feed.keys() & walk.keys()})
        *motors, feed["state"] = session.run(["q_target", "kp", "kd", "next_state"], feed)
        outputs.append(motors)
    np.save(folder + "/outputs.npy", outputs)
"""


@pytest.fixture(scope="module")
def walk():
    """The default policy's readings, as it speeds up to 1.5 m/s, turns, halts and backs away."""
    robot, controller, rows = (
        SimulatedRobot(Scenario(start="standing", released=True)),
        Controller.load("default"),
        [],
    )
    link, times = robot.connect(), np.linspace(0, 6, STEPS)
    points = np.array([[0, 1.5, 0.5, 0, 0, -0.3, 0.1], [0, 0, 0.3, 0, 0, -0.2, 0], [0, 0, 1, 0, 0, -0.5, 0]])
    for twist in np.transpose([np.interp(times, range(7), row) for row in points]):
        for _ in range(10):
            robot.step()
        x = link.read()
        link.send(controller.step(RobotState(x.quat_wxyz, x.gyro, x.q, x.dq), Command(*twist)))
        rows.append(
            {"twist": twist, **{key: getattr(x, key) for key in ("quat_wxyz", "gyro", "q", "dq", "accel")}}
        )
    assert np.hypot(*robot.truth().position_m[:2]) > 3
    scan = np.random.default_rng(0).normal(0.33, 0.01, (STEPS, 18, 5))
    return {"height_scan": scan, **{key: np.array([row[key] for row in rows]) for key in rows[0]}}


def follow(bundle, walk, steps=STEPS):
    controller, outputs = Controller.load(bundle), []
    for i in range(steps):
        readings = {key: walk[key][i] for key in ("quat_wxyz", "gyro", "q", "dq", "accel")}
        state = RobotState(**readings, sources={"height_scan": walk["height_scan"][i]})
        out = controller.step(state, Command(*walk["twist"][i]))
        outputs.append([out.q, out.kp, out.kd])
    return np.array(outputs)


def saved(folder, **changes):
    bundle_of(**changes).save(folder)
    return folder


def export(bundle, to, out, *more):
    return main(["export", str(bundle), "--to", to, "--out", str(out), *more])


def refusal(capsys, bundle, to, out, *more):
    capsys.readouterr()
    assert export(bundle, to, out, *more) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def with_term(folder, body):
    folder.mkdir()
    head = "import numpy as np\nfrom go2_policy.plugins import *\n"
    (folder / "mine.py").write_text(
        f"{head}@observation_term(XYZ, mirror=None)\ndef own(frame):\n    {body}\n"
    )
    load_plugin_file(folder / "mine.py")
    return saved(folder / "bundle", observation={"terms": [*TERMS, {"name": "own"}]})


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_graph_computes_what_numpy_does(formula):
    x = unknown("x", 4)
    session = open_session(to_graph(b"", {"x": x}, {"y": formula(x)}).SerializeToString())
    for row in ROWS[:, None]:
        np.testing.assert_allclose(session.run(None, {"x": row})[0], formula(row), 1e-5, 1e-6)


@pytest.mark.usefixtures("own_plugins")
def test_onnxruntime_alone_follows_the_controller_through_a_walk(tmp_path, walk):
    for plugin in ("plugin/go2_smooth.py", "rear/go2_rear.py"):
        load_plugin_file(EXAMPLES / plugin)
    terms = [*TERMS, {"name": "trunk_accel", "scale": 0.1}, {"name": "commands", "fields": ["rear"]}]
    commands = {"ranges": {"vx": [-1, 1], "rear": [0, 1]}, "defaults": {"rear": 1}}
    lstm = foreign.save_script(tmp_path / "lstm.pt", foreign.Lstm(48, 0.3))
    (tmp_path / "terms.yaml").write_text(yaml.safe_dump({"observation": {"terms": TERMS[:6] + TERMS[:1]}}))
    arguments = [
        "--preset",
        "legged_gym",
        "--description",
        tmp_path / "terms.yaml",
        "--out",
        tmp_path / "lstm",
    ]
    assert main(["import", *map(str, [lstm, *arguments])]) == 0
    bundles = [
        "default",
        "agile",
        "perceptive",
        "goal",
        tmp_path / "lstm",
        saved(tmp_path / "b", **VARIED["actions"]),
    ]
    bundles.append(saved(tmp_path / "plugins", observation={"terms": terms}, commands=commands))
    folders = [tmp_path / str(i) for i in range(len(bundles))]
    for bundle, folder in zip(bundles, folders):
        assert export(bundle, "onnx", folder) == 0
        np.savez(folder / "walk.npz", **walk)
    subprocess.run([sys.executable, "-IS", "-c", HOST, Path(np.__file__).parents[1], *folders], check=True)
    for bundle, folder in zip(bundles, folders):
        difference = abs(np.load(folder / "outputs.npy") - follow(bundle, walk)).max((0, 2))
        assert (difference < [1e-4, 1e-2, 1e-6]).all(), bundle


def test_the_graph_describes_itself(tmp_path, capsys):
    assert export("perceptive", "onnx", tmp_path) == 0
    assert "none of go2-stack's safety layer" in capsys.readouterr().out
    model = onnx.load(tmp_path / "controller.onnx")
    onnx.checker.check_model(model, full_check=True)
    about = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert list(about["inputs"]) == [tensor.name for tensor in model.graph.input]
    assert "rad/s" in about["inputs"]["gyro"] and "safety layer" in about["safety"]
    assert (about["dt"], about["joint_names"][0], about["command_names"][4]) == (
        0.02,
        "FR_hip_joint",
        "frequency",
    )
    assert about["sources"]["height_scan"]["geometry"]["y_m"][0] == -0.28


@pytest.mark.parametrize(
    ("to", "name"),
    [("rl_sar", "default"), ("rl_sar", "actions"), ("unitree_rl_lab", "goal"), ("unitree_rl_lab", "history")],
)
def test_imported_again_it_gives_the_same_targets(tmp_path, walk, to, name):
    bundle = saved(tmp_path / name, **VARIED[name]) if name in VARIED else name
    assert export(bundle, to, tmp_path / "out") == 0
    assert main(["import", str(tmp_path / "out"), "--out", str(tmp_path / "again")]) == 0
    assert "none of go2-stack's safety layer" in next((tmp_path / "out").rglob("*.yaml")).read_text()
    again, original = follow(tmp_path / "again", walk, 250), follow(bundle, walk, 250)
    np.testing.assert_allclose(again[:, 0], original[:, 0], atol=1e-4)
    np.testing.assert_allclose(again[:, 1:], original[:, 1:], rtol=1e-3)


def test_unitrees_sticks_stop_at_the_speed_where_the_clock_would_quicken(tmp_path):
    assert export("agile", "unitree_rl_lab", tmp_path) == 0
    config = yaml.safe_load((tmp_path / "params/deploy.yaml").read_text())
    ranges = config["commands"]["base_velocity"]["ranges"]
    speed_m_s, frequency = Bundle.load("agile").spec.commands.defaults_by_speed["frequency"][0]
    assert np.hypot(ranges["lin_vel_x"][1], ranges["lin_vel_y"][1]) == pytest.approx(speed_m_s, abs=1e-5)
    assert config["observations"]["gait_phase"]["params"]["period"] == 1 / frequency


@pytest.mark.parametrize(
    ("bundle", "to", "cause"),
    [
        ("perceptive", "rl_sar", "the sensor height_scan"),
        ("get_up", "rl_sar", "a step of 0.04 s"),
        ("get_up", "unitree_rl_lab", "action_relative"),
        ("tracker", "unitree_rl_lab", "more of the orientation than gravity"),
        ("default", "unitree_rl_lab", "trims that help it follow slow commands: add --approximate"),
    ],
)
def test_what_a_format_cannot_express_is_named(tmp_path, capsys, bundle, to, cause):
    assert cause in refusal(capsys, bundle, to, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_approximation_says_what_it_lacks_and_replaces_nothing_unasked(tmp_path, capsys):
    assert export("default", "unitree_rl_lab", tmp_path, "--approximate", "--json") == 0
    assert "goes without the trims" in json.loads(capsys.readouterr().out)["notes"][0]
    assert "add --force" in refusal(capsys, "goal", "unitree_rl_lab", tmp_path)
    assert "leave out --approximate" in refusal(capsys, "goal", "onnx", tmp_path, "--approximate")
    assert export("goal", "unitree_rl_lab", tmp_path, "--force") == 0


@pytest.mark.usefixtures("own_plugins")
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return frame.sensors.gyro * (2 if frame.dq[0, :1] > 0 else 1)", "own cannot be exported"),
        ("return np.sinh(frame.sensors.gyro)", "it uses sinh"),
        ("return frame.sensors.gyro * (frame.dq.dtype == np.float32)", "targets would differ"),
    ],
)
def test_a_term_that_no_graph_can_hold_is_refused_but_still_runs(tmp_path, capsys, body, cause):
    bundle = with_term(tmp_path / "plugin", body)
    assert cause in refusal(capsys, bundle, "onnx", tmp_path / "out")
    controller, vectors = Controller.load(bundle), Bundle.load(bundle).vectors
    controller.step(RobotState(*(vectors[key][0] for key in ("quat_wxyz", "gyro", "q", "dq"))))
    np.testing.assert_array_equal(controller.observation[-3:], vectors["observation"][0, -3:])

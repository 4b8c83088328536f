"""Files as each format's first version wrote them. Never write them again: add a folder for a new version.

The run is a tiny policy after two iterations, the log is simulated, and the actuator net is made by hand.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from go2_policy import Controller, RobotState
from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.errors import Go2Error
from go2_policy.lidar.mount import Mount
from go2_policy.logs.log import read_log
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.robot.dynamics import Dynamics
from go2_training.config import load_config

STORED = Path(__file__).parent / "v1"


def test_the_stored_bundle_reproduces_its_vectors_and_runs():
    controller = Controller.load(STORED / "run" / "bundle")
    command = controller.step(RobotState((1, 0, 0, 0), np.zeros(3), [0, 0.8, -1.55] * 4, np.zeros(12)))
    assert command.kp.tolist() == [30] * 12 and abs(command.q - [0, 0.8, -1.55] * 4).max() < 0.5


@pytest.mark.parametrize(
    "version, options", [("v1", []), ("v2", ["--policy", str(STORED / "run" / "bundle")])]
)
def test_the_stored_log_replays(capsys, version, options):
    log = STORED.with_name(version) / "log.mcap"
    assert main(["replay", str(log), *options, "--tolerance", "1e-4", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["steps"], report["stop_reason"]) == (5, "emergency stop requested")


def test_the_stored_dynamics_keep_their_values():
    assert Dynamics.read(STORED / "dynamics.yaml") == Dynamics(
        delay_ms=8,
        joint_friction_nm=0.3,
        joint_damping=0.1,
        motor_strength=(1, 1, 0.7) * 4,
        payload_kg=2,
        com_offset_m=(0.01, 0, 0),
        floor_friction=0.8,
    )


def test_the_stored_actuator_net_gives_its_torque():
    spec, zero = ActuatorNetSpec.read(STORED / "actuator_net.yaml"), np.zeros((1, 12))
    # By hand: 40 × softsign(-0.75 × -0.2 - 0.02 × 2.5).
    assert ActuatorNet(spec, zero).torque(0.2, zero, zero + 2.5) == pytest.approx(40 * 0.1 / 1.1)


@pytest.mark.parametrize("how", ["resume", "from"])
def test_training_goes_on_from_the_stored_checkpoint_and_from_its_bundle(tmp_path, how):
    pytest.importorskip("mjbatch")
    torch = pytest.importorskip("torch")
    run = tmp_path / "run"
    if how == "resume":
        shutil.copytree(STORED / "run", run)
        options = ["--resume"]
    else:
        options = ["--from", str(STORED / "run" / "bundle"), "--workers=1", "env.count=4", "ppo.steps=6"]
    assert main(["train", "--out", str(run), "--iterations=3", *options]) == 0
    assert torch.load(run / "checkpoint.pt", weights_only=True)["ppo"]["iteration"] == 3


@pytest.mark.parametrize(
    "name, read",
    [
        ("dynamics.yaml", Dynamics.read),
        ("actuator_net.yaml", ActuatorNetSpec.read),
        ("run/bundle/policy.yaml", lambda path: Bundle.load(path.parent)),
        ("log.mcap", lambda path: list(read_log(path))),
    ],
)
def test_a_file_from_a_later_version_is_refused_by_name(tmp_path, name, read):
    path = shutil.copytree(STORED, tmp_path / "copy") / name
    key = b"format_version\x01\0\0\0" if name == "log.mcap" else b"format_version: "
    path.write_bytes(path.read_bytes().replace(key + b"1", key + b"9"))
    with pytest.raises(Go2Error, match="format version 9 is newer"):
        read(path)


def test_the_stored_lidar_mount_places_a_point():
    ahead_m = Mount.read(STORED / "lidar_mount.yaml").to_trunk(np.array([[0.0, 0.0, 1.12]]))
    assert ahead_m[0] == pytest.approx([0.2822 + 0.2586, 0.0, -0.047 - 0.966], abs=1e-3)


def test_the_stored_recipe_keeps_its_stages():
    recipe = pytest.importorskip("go2_training.run.recipe").read_recipe(str(STORED / "recipe.yaml"))
    assert recipe.start == "agile" and [stage.until for stage in recipe.stages] == [2, 5]
    assert recipe.stages[1].changes() == [{"ppo": {"gamma": 0.9}}]


def test_a_users_config_of_either_version_gives_the_same_run():
    first, second = (load_config(STORED.with_name(version) / "lessons.yaml") for version in ("v1", "v2"))
    assert first == second and first.imitation.after_kick.weight == 0.25
    assert not first.env.episode.bootstrap_disturbances
    with pytest.raises(Go2Error, match="one setting"):
        load_config("quick", {"ppo": {"even_out": 0.5, "advantage_scaling": 1}})

"""A bundle carries the robot that it was trained for, and simulations use it."""

import pytest

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import bundle_sha256, require_checked, store_verdict
from go2_policy.cli.arguments import parse_arguments
from go2_policy.cli.main import main
from go2_policy.control.limits import load_limits
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.robot.description import MASS_KG
from go2_policy.robot.dynamics import Dynamics
from go2_sim_bridge.cli import sim
from support.bundles import make_bundle
from support.payload import ARM


def net(share=0.6, kp=30, **more):
    layer = {"weight": [[-share * kp, 0, 0, -share * 0.8, 0, 0]], "bias": [0]}
    return ActuatorNetSpec(dt=0.005, kp=kp, kd=0.8, layers=[layer], **more)


@pytest.fixture
def carrier(tmp_path):
    folder = make_bundle(tmp_path / "carrier")
    Bundle.load(folder).trained_for(Hardware(dynamics=ARM, actuator_net=net())).save(folder)
    return Bundle.load(folder)


def test_training_marks_its_bundle_with_its_dynamics_and_net_but_no_path(tmp_path):
    ARM.write(tmp_path / "arm.yaml")
    kp, kd = Bundle.load("default").spec.kp[0], Bundle.load("default").spec.kd[0]
    fitted = net(origin=str(tmp_path / "walk.mcap")).model_copy(update={"kp": kp, "kd": kd, "dt": 0.02})
    fitted.write(tmp_path / "net.yaml")
    files = ["--dynamics", str(tmp_path / "arm.yaml"), "--actuator-net", str(tmp_path / "net.yaml")]
    small = ["--iterations=1", "--workers=1", "env.count=4", "ppo.steps=6", "evaluation.against_parent=false"]
    assert main(["train", "--from", "default", "--out", str(tmp_path / "run"), *files, *small]) == 0
    carried = Bundle.load(tmp_path / "run" / "bundle").hardware()
    assert (carried.dynamics, carried.actuator_net.layers) == (ARM, fitted.layers)
    assert str(tmp_path) not in (tmp_path / "run" / "bundle" / "policy.yaml").read_text()


def test_a_bundle_for_the_nominal_robot_is_unchanged(tmp_path):
    plain = Bundle.load(make_bundle(tmp_path))
    assert bundle_sha256(plain.trained_for(Hardware())) == bundle_sha256(plain)


def test_files_replace_what_the_bundle_carries(carrier, tmp_path):
    Dynamics(delay_ms=5).write(tmp_path / "mine.yaml")
    assert carrier.hardware() == Hardware(dynamics=ARM, actuator_net=net())
    assert carrier.hardware(tmp_path / "mine.yaml") == Hardware(dynamics={"delay_ms": 5}, actuator_net=net())
    assert carrier.hardware("none", "none") == Hardware()


def test_a_net_that_would_not_act_is_refused(carrier, tmp_path):
    net(kp=20).write(tmp_path / "other.yaml")
    with pytest.raises(Go2Error, match=r"holds kp 20 .* the policy kp 30"):
        carrier.hardware(None, tmp_path / "other.yaml")
    with pytest.raises(Go2Error, match="bypass the motors' actuator net"):
        carrier.hardware(torque_mode="actuator_net")
    assert carrier.hardware(None, "none", "actuator_net").dynamics == ARM


@pytest.mark.parametrize("words", [[], ["--dynamics=none", "--actuator-net=none"]])
def test_go2_sim_simulates_what_the_bundle_carries(carrier, words):
    robot = sim._session(parse_arguments(sim.Arguments, "sim", ["--policy", str(carrier.path), *words])).robot
    assert robot.body.model.body_mass.sum() == pytest.approx(MASS_KG + 3 * (not words), abs=0.01)


def test_a_pass_on_other_motors_erases_no_failure(carrier):
    store_verdict(carrier, load_limits(), "fail", ["it falls"])
    store_verdict(carrier, load_limits(), "pass", hardware=carrier.hardware(None, "none"))
    with pytest.raises(Go2Error, match="failed `go2 check` with payloads and an actuator net"):
        require_checked(carrier, load_limits(), ARM)

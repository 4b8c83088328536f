import numpy as np
import pytest

pytest.importorskip("mujoco")

from go2_policy.errors import Go2Error
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import JOINT_NAMES, LYING_POSE_RAD
from go2_sim_bridge.physics.body import Body
from support.payload import ARM, assert_carries_the_arm


def test_an_arm_gives_the_trunk_its_hand_worked_centre_of_mass_and_inertia():
    assert_carries_the_arm(Body("flat", ARM).model)


def test_a_payload_has_a_shape_that_an_upturned_robot_rests_on():
    body = Body("flat", ARM)
    body.place(LYING_POSE_RAD, (np.pi, 0, 0))
    assert body.position_m[2] == pytest.approx(0.10 + 0.08 / 2, abs=0.002)


def test_payload_kg_and_com_offset_m_add_no_inertia():
    bare = Body("flat", Dynamics()).model.body("base_link")
    trunk = Body("flat", Dynamics(payload_kg=2, com_offset_m=(0.01, 0, -0.02))).model.body("base_link")
    assert trunk.mass == pytest.approx(8.921) and trunk.ipos == pytest.approx([0.031112, 0, -0.025366])
    assert trunk.inertia == pytest.approx(bare.inertia)


def test_each_joint_takes_its_own_value_or_the_one_for_all():
    twelve = np.arange(1, 13) / 100
    dynamics = Dynamics(
        joint_friction_nm=list(10 * twelve), joint_damping=0, rotor_inertia_kg_m2=list(twelve)
    )
    model = Body("flat", dynamics).model
    for name, value in zip(JOINT_NAMES, twelve):
        joint = model.joint(name)
        assert [*joint.frictionloss, *joint.damping, *joint.armature] == pytest.approx([10 * value, 0, value])


def test_a_file_comes_back_as_it_was_written(tmp_path):
    dynamics = Dynamics(joint_friction_nm=[0.1, 0.2, 0.8] * 4, joint_damping=0.1, payloads=ARM.payloads)
    dynamics.write(tmp_path / "robot.yaml")
    assert Dynamics.read(tmp_path / "robot.yaml") == dynamics
    assert "joint_damping: 0.1\n" in (tmp_path / "robot.yaml").read_text()


@pytest.mark.parametrize(
    "text, message",
    [
        ("joint_friction_nm: [0.1, 0.2]", "one value or 12"),
        ("rotor_inertia_kg_m2: 10", "from 0.001 to 0.2, found 10"),
        ("payloads: {mass_kg: 3}", "dash"),
        ("payloads: [{mass_kg: 3, position_m: [0, 0, 0.1]}]", "size_m: missing"),
        ("payloads: [{mass_kg: 3, position_m: [8, 0, 10], size_m: [0.1, 0.1, 0.1]}]", "position_m.0"),
        ("payloads: [{mass: 3}]", "did you mean 'mass_kg'"),
        ("payloads: [&a {mass_kg: 20, position_m: [0, 0, 0], size_m: [1, 1, 1]}, *a]", "40 kg"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "robot.yaml").write_text(text)
    with pytest.raises(Go2Error, match=message):
        Dynamics.read(tmp_path / "robot.yaml")

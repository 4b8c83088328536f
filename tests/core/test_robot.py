import numpy as np
import pytest

from go2_policy import Go2Error
from go2_policy.robot.description import MASS_KG
from go2_policy.robot.joints import JOINT_NAMES, LEGS, STAND_POSE_RAD, sdk_indices
from go2_policy.robot.kinematics import foot_kinematics, foot_motion, joint_angles
from go2_policy.robot.rotations import quat_from_rpy, rotation_matrix, rpy_from_quat

POSES = STAND_POSE_RAD + np.random.default_rng(0).uniform(-0.5, 0.5, (20, 12))


def test_the_robot_has_its_published_mass():
    assert abs(MASS_KG - 15.206) < 0.005


def test_foot_motion_and_rotations_agree_with_mujoco():
    mujoco = pytest.importorskip("mujoco", minversion="3.3")
    from go2_sim_bridge.physics.model import add_robot, new_world

    spec = new_world(0.002)
    add_robot(spec)
    model, rng = spec.compile(), np.random.default_rng(1)
    data = mujoco.MjData(model)
    for q in POSES:
        rpy = rng.uniform(-1, 1, 3)
        mujoco.mju_euler2Quat(data.qpos[3:7], rpy, "XYZ")
        data.qpos[7:], data.qvel[3:] = q, rng.normal(size=15)
        mujoco.mj_forward(model, data)
        rotation = data.xmat[1].reshape(3, 3)
        assert quat_from_rpy(rpy) == pytest.approx(data.qpos[3:7])
        assert rpy_from_quat(data.qpos[3:7]) == pytest.approx(rpy)
        assert rotation_matrix(data.qpos[3:7]) == pytest.approx(rotation)
        for leg, position, velocity in zip(LEGS, *foot_motion(q, data.qvel[6:], data.qvel[3:6])):
            site, motion = model.site(f"{leg}_foot").id, np.zeros(6)
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_SITE, site, motion, 0)
            assert rotation @ position == pytest.approx(data.site_xpos[site])
            assert rotation @ velocity == pytest.approx(motion[3:])


def test_inverse_kinematics_finds_the_pose_again_and_stays_finite_out_of_reach():
    feet = foot_kinematics(POSES)[0]
    assert joint_angles(feet) == pytest.approx(POSES)
    assert np.isfinite(joint_angles(10 * feet)).all()


@pytest.mark.parametrize(
    "names, cause",
    [
        (JOINT_NAMES[:11], "RL_calf_joint is missing"),
        (("FR_hip", *JOINT_NAMES[:11]), "FR_hip_joint is listed twice"),
        (("FR_knee", *JOINT_NAMES[1:]), "unknown joint 'FR_knee_joint'"),
    ],
)
def test_a_wrong_joint_list_is_refused_by_name(names, cause):
    with pytest.raises(Go2Error, match=cause):
        sdk_indices(names)

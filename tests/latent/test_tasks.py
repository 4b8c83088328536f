import contextlib
import math

import numpy as np
import pytest
import torch

from go2_policy import Command, Controller, RobotState
from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.pipeline.goal import goal_offset, twist_to_goal
from go2_policy.plugins import TASKS, load_part
from go2_policy.robot.rotations import rpy_from_quat
from go2_training.config import load_config
from go2_training.learn.ppo import Ppo
from go2_training.learn.ranks import Ranks

QUIET = dict.fromkeys(("ang_vel", "gravity", "joint_pos", "joint_vel"), 0)
PAW = {"paw": {"leg": "FR", "pose": [0.0, 0.6, -1.6]}}


def learner(preset, env, **changes):
    small = {"env": {"count": 4}, "ppo": {"steps": 6, "minibatches": 2}}
    config = load_config(preset, small, {"env": env}, changes)
    torch.manual_seed(0)
    return Ppo(load_part(TASKS[config.task].task).create(config, 0, "cpu", 1), config, Ranks())


def test_the_twist_leads_to_the_goal_and_is_zero_there():
    pose = np.array([1.0, 1.0, math.pi / 2])  # Facing +y, so +x is to its right.
    assert twist_to_goal(pose, np.array([4.0, 5.0, -3.0])) == pytest.approx([0.56, -0.42, 1.2])
    assert twist_to_goal(pose, np.array([1.0, 1.1, math.pi / 2])) == pytest.approx([0.2, 0, 0])
    assert not twist_to_goal(pose, pose + 0.03).any()


def test_with_no_residual_the_robot_trots_on_the_spot_in_time_with_its_clock():
    env = learner("goal", {"noise": QUIET}).env
    for _ in range(60):
        assert not env.step(torch.zeros(4, 24)).terminated.any()
    assert env.statistics.take()["gait_match"] > 0.8 and env.state.robots.position_m[:, :2].abs().max() < 0.3


def test_buffers_are_zeroed_on_reset_and_a_time_out_is_no_termination():
    env = learner(
        "goal", {"episode": {"length_s": 0.08}, "rewards": {"weights": {"meta_action_rate": -1}}}
    ).env
    env.age[0], costs = 1, []
    for value in (0.1, 0.3, 0.3):
        result = env.step(torch.full((4, 24), value))
        costs.append(env.statistics.take()["terms/meta_action_rate"])
    assert result.truncated.tolist() == [True, False, False, False] and not result.terminated.any()
    for buffer in (env.meta_actions, env.latents):
        assert not buffer[:, 0].any() and buffer[:, 1:].any(-1).all()
    # Only the robot that was past its first step pays for the first change: 24 × 0.1² over four robots.
    assert costs == pytest.approx([-0.06, -24 * 0.2**2, 0], abs=1e-5)


def test_an_episode_succeeds_only_at_its_point_and_heading():
    env = learner("goal", {"episode": {"length_s": 0.02, "start_yaw_rad": 0}}).env
    env.goals[:] = torch.tensor([[0.1, 0, 0.1], [0.3, 0, 0], [0, 0, 0.5], [0, 0.4, 1.0]])
    env.step(torch.zeros(4, 24))
    wanted = {"success_rate": 0.25, "final_distance_m": 0.2, "final_heading_rad": 0.4, "judged_episodes": 4}
    assert env.outcomes() == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize(
    "transform", [{"residual": "before"}, {"mode": "direct", "primitives": PAW}, {"mode": "joints"}], ids=str
)
def test_a_latent_policys_bundle_does_what_it_did_in_training(transform):
    ppo = learner("goal", {"count": 1, "noise": QUIET, "transform": transform}, network={"mirror": False})
    ppo.average *= 2
    env, actor, controller = ppo.env, ppo.averaged_actor(), Controller(ppo.export({}))
    for _ in range(25):
        robots = env.state.robots
        state = RobotState(*(x[0].numpy() for x in (robots.quat_wxyz, robots.gyro, robots.q, robots.dq)))
        out = controller.step(state, Command(*env.commands.values[0, :3].tolist()))
        if env.step(actor(env.observation.policy)).terminated.any():
            break
        assert out.q == pytest.approx(env.motors.targets[0, 0].numpy(), abs=1e-3)
        if env.transform:
            assert controller.latent == pytest.approx(env.latents[0, 0].numpy(), abs=1e-3)
    assert abs(controller.action).max() > 0.05


def test_a_student_with_a_depth_camera_copies_a_teacher_who_knows_where_the_box_is(tmp_path):
    teacher = learner("push_box", {})
    teacher.export({"network": teacher.task.network.model_dump(mode="json")}).save(tmp_path)
    terms = [term.model_dump(mode="json") for term in load_config("goal").env.policy.observation.terms]
    student = {
        "transform": {"mode": "mixed"},
        "depth": {"width": 4, "height": 3},
        "policy": {"observation": {"terms": [*terms, {"name": "depth", "points": 12, "history": [0]}]}},
    }
    imitation = {"warm_start": {"iterations": 9, "teacher": str(tmp_path)}}
    ppo = learner("push_box", student, network={"mirror": False}, imitation=imitation)
    errors, frozen = [], ppo.env.transform.tracker.head.weight.clone()
    for _ in range(4):
        batch = ppo.collect()
        errors.append((batch.mean - batch.advice).square().mean())
        ppo.learn(batch)
    assert errors[-1] < 0.7 * errors[0] and torch.equal(frozen, ppo.env.transform.tracker.head.weight)
    steps = (ppo.env.latents[0] + 1) * 31 / 2  # Only a teacher's residual leaves the levels.
    assert ((steps - steps.round()).abs().amax(1) > 1e-3).tolist() == [True, True, False, False]
    assert set(ppo.export({}).spec.needs()) == {"depth"}


@pytest.mark.parametrize("clip, ahead_m, height_m", [("push_box", 0.75, 0.2), ("nudge_box", 0.46, 0.27)])
def test_each_robot_gets_the_clips_prop_at_rest_on_the_floor_or_on_its_support(clip, ahead_m, height_m):
    box = {"clip": clip, "start_error_m": 0}
    env = learner(
        "push_box", {"box": box, "episode": {"start_yaw_rad": 0}, "transform": {"mode": "joints"}}
    ).env
    assert env.state.prop[:, :2].numpy() == pytest.approx(np.tile([ahead_m, 0], (4, 1)), abs=0.03)
    for _ in range(10):
        env.step(torch.zeros(4, 12))
    position_m = env.backend.props()[0]
    assert (
        position_m[:, 2].numpy() == pytest.approx(height_m, abs=0.01) and position_m[:, :2].std(0).max() > 0.1
    )


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["goal", "env.transform.tracker=default"], "learnt the task 'walk'"),
        (["goal", "env.transform.mode=mixed"], "copies a teacher"),
        (
            ["goal", "env.transform.mode=mixed", "imitation.warm_start={teacher: default, iterations: 1}"],
            "residual mode",
        ),
        (["goal", "env.transform.base=bow"], "frequency to 0.25"),
        (
            ["goal", "env.transform.primitives.paw={leg: FR, pose: [0, 45, -90]}"],
            "FR_thigh_joint cannot reach 45",
        ),
        (["goal", "env.depth={width: 4}"], "points: 24"),
        (["goal", "imitation.warm_start.iterations=3"], "has no guide"),
        (["goal", "--from=default"], "leave out --from"),
        (["push_box", "env.box.clip=bow"], "has no prop"),
        (["tracker", "env.motions.clips=[bwo]"], "bwo"),
        (["quick", "env.policy.observation.terms=[{name: prop}]"], "cannot supply observation term prop"),
        (["quick", "task=gaol"], "did you mean 'goal'"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, cause, tmp_path, capsys):
    assert main(["train", *arguments, "--out", str(tmp_path), "--workers=1", "env.count=4"]) == 2
    message = capsys.readouterr().err
    assert cause in message and message.count("\n") == 1 and not list(tmp_path.iterdir())


def test_the_shipped_latent_policy_reaches_a_goal_through_dds_under_the_safety_layer():
    pytest.importorskip("cyclonedds")
    from go2_policy.control.options import Options
    from go2_policy.link.dds import DdsLink
    from go2_policy.status.modes import Mode
    from go2_policy.supervision.runner import Runner
    from go2_policy.supervision.supervisor import Supervisor
    from go2_sim_bridge.dds.bridge import Bridge
    from go2_sim_bridge.robot import SimulatedRobot
    from support.dds import guard_process, private_domain, running, step_until
    from support.rig import HASTY

    bundle, robot, goal = Bundle.load("goal"), SimulatedRobot(), np.array([0.8, -0.5, 1.5])
    assert bundle.spec.origin["transform"]["mode"] == "residual"

    def pose():
        return np.append(robot.body.position_m[:2], rpy_from_quat(robot.body.quat_wxyz)[2])

    with contextlib.ExitStack() as stack:
        domain = stack.enter_context(private_domain())
        stack.enter_context(running(Bridge(robot, domain=domain, lockstep=True)))
        stack.enter_context(guard_process(domain))
        link = stack.enter_context(contextlib.closing(DdsLink("lo", domain, lockstep=True)))
        runner = Runner(Supervisor(link, bundle, HASTY, Options(on_robot=False)))
        step_until(runner, lambda now: now.guard_alive and now.state)
        assert runner.request("stand").accepted and runner.request("walk").accepted
        step_until(runner, lambda now: now.mode is Mode.WALKING)
        until_s = link.now() + 3
        while link.now() < until_s:
            runner.set_velocity(*twist_to_goal(pose(), goal))
            step_until(runner, lambda now: True)
        offset = goal_offset(pose(), goal)
    assert np.hypot(*offset[:2]) < 0.15 and abs(offset[2]) < 0.2


def test_a_box_counts_as_lifted_only_clear_of_its_table_and_after_the_clips_first_contact():
    env = learner("push_box", {"box": {"clip": "nudge_box"}, "episode": {"length_s": 2.7}}).env
    assert 2.5 <= env.first_contact * 0.02 <= 2.6  # Its keyframes start to move the box at 2.5 s.
    env.age[1:] = 133
    # Raised too early; raised; pushed off onto the floor; left alone.
    env.backend._qpos[:, 21] += torch.tensor([0.1, 0.1, -0.18, 0.0])
    env.backend._qpos[2, 19] += 3
    env.step(torch.zeros(4, 24))
    assert env.lifted.tolist() == [False, True, False, False]
    env.step(torch.zeros(4, 24))
    assert not env.lifted.any() and env.outcomes()["lift_rate"] == pytest.approx(1 / 3)

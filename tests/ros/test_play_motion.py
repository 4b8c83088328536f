"""`play_motion` from a default simulation, through real rclpy and DDS, in lockstep."""

import json

import pytest

from support.ros import GO2, Probe, Running, launch, need_ros, new_domain

need_ros()

from action_msgs.msg import GoalStatus
from go2_msgs.action import PlayMotion
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient

from go2_policy.cli.main import main
from go2_sim_bridge.nodes.view_node import RosSource


def test_a_clip_plays_is_refused_is_cancelled_and_is_stopped_and_all_of_it_replays(tmp_path, capsys):
    ros_domain, log = new_domain(), tmp_path / "run.mcap"
    arguments = {"lockstep": True, "dds_domain": new_domain(), "record": log}
    with launch("sim", ros_domain, **arguments) as running, Probe(ros_domain, watching=running) as probe:
        client, progress = ActionClient(probe.node, PlayMotion, "play_motion"), []

        def wait(future):
            probe.until(future.done)
            return future.result()

        def send(clip):
            progress.clear()
            return wait(
                client.send_goal_async(PlayMotion.Goal(clip=clip), lambda x: progress.append(x.feedback))
            )

        def outcome(goal):
            reply = wait(goal.get_result_async())
            return reply.status, reply.result.message

        probe.reach("walking")
        probe.until(client.server_is_ready)
        status, message = outcome(send("bwo"))
        assert status == GoalStatus.STATUS_ABORTED and "did you mean 'bow'" in message
        assert probe.status.state == "walking"

        listening = probe.listen("ground_truth/odom", Odometry)
        goal, view = send("bow"), RosSource(probe.add_node("view"), simulated=True, drives=True)
        probe.until(lambda: any(len(sample.latent) for sample in view.report().samples))
        probe.until(lambda: view.perform("sit").accepted)
        assert "another clip is playing" in probe.until(lambda: view.report().performed).message
        assert outcome(goal) == (GoalStatus.STATUS_SUCCEEDED, "played bow")
        probe.node.destroy_subscription(listening)
        pitches_rad = [2 * odom.pose.pose.orientation.y for odom in probe.seen["ground_truth/odom"]]
        assert max(pitches_rad) == pytest.approx(0.42, abs=0.08) and abs(pitches_rad[-1]) < 0.08
        assert 0 <= progress[0].elapsed_s < progress[-1].elapsed_s <= progress[-1].duration_s
        probe.reach("standing")

        goal = send("dance")
        probe.until(lambda: progress and progress[-1].elapsed_s > 1.2)
        goal.cancel_goal_async()
        assert outcome(goal) == (GoalStatus.STATUS_CANCELED, "cancelled")
        probe.reach("standing")

        with Running([*GO2, "motion", "perform", "dance", "--json"], ROS_DOMAIN_ID=ros_domain) as command:
            probe.reach("performing")
            assert probe.call("estop").success
            assert command.wait() == 1
            assert json.loads(command.output)["message"] == "stopped: emergency stop requested"
        client.destroy()
        probe.forget_launch()
        running.ctrl_c()
        assert running.wait() == 0 and "Traceback" not in running.output
    capsys.readouterr()
    assert main(["replay", str(log), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["matches"] and not report["steps_skipped"]
    assert [change["mode"] for change in report["transitions"]].count("performing") == 3

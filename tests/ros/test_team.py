"""Three robots through real rclpy and DDS, in lockstep; and the team node alone, on motion capture."""

import itertools
import math
import shutil
import signal

import pytest

from support.ros import Probe, Running, alive, launch, need_ros, new_domain, seconds

need_ros()

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped, Twist
from go2_msgs.msg import Status
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from go2_policy.bringup.executable import find_executable
from go2_policy.nodes.messages import LATCHED, stamped, time_message

NAMES = ("go2_1", "go2_2", "go2_3")
LANDMARKS = [[1.2, 0.2], [0.1, -0.6], [-0.3, 0.9]]  # The robots start at x = 0 and y = -1.5, 0 and 1.5.


def reach(probe, state, repeat=lambda: None):
    reports = probe.seen["team/status"]
    probe.until(lambda: reports and reports[-1].message.startswith((state, "stopped")), repeat)
    assert reports[-1].message.startswith(state)
    return reports[-1].message


def ask(probe, service):
    client = probe.node.create_client(Trigger, service)
    probe.until(client.service_is_ready)
    future = client.call_async(Trigger.Request())
    probe.until(future.done)
    return future.result()


@pytest.mark.slow
def test_three_stacks_walk_to_three_landmarks_and_all_halt_when_one_is_stopped():
    ros_domain = new_domain()
    arguments = {
        "robots": 3,
        "lockstep": True,
        "dds_domain": new_domain(3),
        "landmarks": f"{LANDMARKS}",
    }
    running = launch("sim", ros_domain, through_ros2=bool(shutil.which("ros2")), namespace="lab", **arguments)
    with running, Probe(ros_domain, "lab", running) as probe:
        probe.listen("team/status", DiagnosticStatus, LATCHED)
        reach(probe, "driving")
        for name in NAMES:
            probe.listen(f"{name}/ground_truth/odom", Odometry)
            probe.listen(f"{name}/status", Status)
        reach(probe, "arrived")
        paths = [probe.seen[f"{name}/ground_truth/odom"] for name in NAMES]
        arrived_s = seconds(paths[0][-1])
        probe.until(lambda: all(seconds(path[-1]) > arrived_s + 1 for path in paths))

        places = [
            {seconds(m): (m.pose.pose.position.x, m.pose.pose.position.y) for m in path} for path in paths
        ]
        gap_m = max(min(math.dist(goal, each[max(each)]) for each in places) for goal in LANDMARKS)
        pairs = itertools.combinations(places, 2)
        closest_m = min(math.dist(a[time_s], b[time_s]) for a, b in pairs for time_s in a.keys() & b.keys())
        print(f"after {arrived_s - min(places[0]):.1f} s: {gap_m:.2f} m off, never within {closest_m:.2f} m")
        assert gap_m < 0.3 and closest_m > 0.8
        assert min(message.pose.pose.position.z for path in paths for message in path) > 0.18

        frames = probe.listen("/tf", TFMessage)
        wanted = {(f"{name}/odom", f"{name}/base_link") for name in NAMES}
        moving = probe.seen["/tf"]
        probe.until(
            lambda: wanted <= {(t.header.frame_id, t.child_frame_id) for m in moving for t in m.transforms}
        )
        probe.node.destroy_subscription(frames)

        assert ask(probe, "go2_2/estop").success
        assert "go2_2 is stopped" in reach(probe, "stopped")
        others = [probe.seen[f"{name}/status"] for name in ("go2_1", "go2_3")]
        probe.until(lambda: all(seen[-1].command == Twist() for seen in others))
        assert [seen[-1].state for seen in others] == ["walking", "walking"]
        assert not ask(probe, "team/start").success

        family = running.family()
        probe.forget_launch()
        # To the launcher alone: without a terminal `ros2 launch` passes it on, and twice means damp.
        running.process.send_signal(signal.SIGINT)
        assert running.wait() == 0 and not alive(family) and "Traceback" not in running.output
        assert running.output.count("lying_down") == 2


def test_the_node_follows_motion_capture_when_asked_and_stops_when_a_pose_goes_stale():
    ros_domain, parameters = (
        new_domain(),
        ["robots:=2", "pose_topic:=/mocap/{robot}/pose", "use_sim_time:=true"],
    )
    command = [
        find_executable("go2_policy", "team_node"),
        "--ros-args",
        *(w for p in parameters for w in ("-p", p)),
    ]
    with Running(command, ROS_DOMAIN_ID=ros_domain) as running, Probe(ros_domain, "", running) as probe:
        create, ticks, tracked = probe.node.create_publisher, itertools.count(1), [0, 1]
        clock, goals = create(Clock, "/clock", 1), create(PoseArray, "team/landmarks", 1)
        poses = [create(PoseStamped, f"/mocap/{name}/pose", 1) for name in NAMES[:2]]
        statuses = [create(Status, f"{name}/status", 1) for name in NAMES[:2]]
        probe.listen("team/status", DiagnosticStatus, LATCHED)
        probe.listen("go2_1/cmd_vel", Twist)
        reports, commands = probe.seen["team/status"], probe.seen["go2_1/cmd_vel"]

        def tick():
            now = time_message(next(ticks) * 20_000_000)
            for robot in tracked:
                poses[robot].publish(
                    stamped(PoseStamped(pose=Pose(position=Point(y=3.0 * robot))), now, "lab")
                )
            for status in statuses:
                status.publish(Status(state="walking", cmd_vel_allowed=True))
            goals.publish(PoseArray(poses=[Pose(position=Point(x=2.0, y=y)) for y in (0.0, 3.0)]))
            clock.publish(Clock(clock=now))

        reach(probe, "waiting: call team/start", tick)
        assert not commands and ask(probe, "team/start").success
        probe.until(lambda: commands, tick)
        assert commands[-1].linear.x > 0.3
        tracked.remove(1)
        assert reach(probe, "stopped", tick) == "stopped: the pose of go2_2 is stale"
        probe.until(lambda: commands[-1] == Twist(), tick)
        assert reports[-1].level == DiagnosticStatus.ERROR

"""A launch in a process of its own, and a ROS node that watches it as a user's would."""

import contextlib
import gc
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil
import pytest

from support.dds import eventually

GO2 = [sys.executable, "-m", "go2_policy.cli.main"]
# No registry has ROS 2's launch, so the launch files run on a stand-in where it is not installed.
ROS2 = (
    ["ros2"]
    if shutil.which("ros2")
    else [sys.executable, Path(__file__).parents[1] / "standins/ros2launch/ros2.py"]
)
PATIENCE_S = 180  # Only so that a broken run ends.

_QUEUE = 10
_domains = itertools.count(os.getpid() * 7)


def need_ros():
    pytest.importorskip("go2_msgs.msg", reason="needs ROS 2: run through scripts/with-env")


def new_domain(count=1):
    """The first of `count`. Not 0 or 1, where a robot may be, nor one that another test may be using."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    share = 50 // workers
    while (places := [next(_domains) % share for _ in range(count)]) != sorted(places):
        pass
    return 10 + worker * share + places[0]


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


class Running:
    """A command in a session of its own, as if in a terminal, and away from the repository."""

    def __init__(self, command, **environment):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with open(self._log, "w") as log:
            self.process = psutil.Popen(
                list(map(str, command)),
                cwd=self._folder.name,
                env={**os.environ, "HOME": self._folder.name, **{k: str(v) for k, v in environment.items()}},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        print(self.output)
        self._folder.cleanup()

    @property
    def output(self):
        return self._log.read_text()

    def family(self):
        return [self.process, *self.process.children(recursive=True)] if self.process.poll() is None else []

    def child(self, executable):
        (found,) = [p for p in self.family() if any(word.endswith(f"/{executable}") for word in p.cmdline())]
        return found

    def expect(self, text):
        eventually(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def wait(self):
        return self.process.wait(PATIENCE_S)


def launch(target, ros_domain, through_ros2=False, **arguments):
    command = (
        [*ROS2, "launch", "go2_policy", f"{target}.launch.py"] if through_ros2 else [*GO2, "launch", target]
    )
    words = [f"{name}:={value}" for name, value in {"headless": True, **arguments}.items()]
    return Running([*command, *words], ROS_DOMAIN_ID=ros_domain)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


class Probe:
    def __init__(self, ros_domain, namespace="", watching=None):
        import rclpy
        from go2_msgs.msg import Status
        from rclpy.executors import SingleThreadedExecutor

        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=ros_domain)
        self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._watching = watching
        self.seen = defaultdict(list)
        self.listen("status", Status)

    def __enter__(self):
        # Sweeping all that the tests import would pause this process for longer than a command's timeout.
        gc.freeze()
        return self

    def __exit__(self, *_):
        gc.unfreeze()
        self.node.destroy_node()
        self._context.shutdown()

    @property
    def status(self):
        self.until(lambda: self.seen["status"])
        return self.seen["status"][-1]

    def add_node(self, name):
        """Another node beside this one, for its owner to spin."""
        return type(self.node)(name, namespace=self.node.get_namespace(), context=self._context)

    def forget_launch(self):
        """From now on, the end of the launch is no failure."""
        self._watching = None

    def listen(self, topic, kind, qos=_QUEUE):
        return self.node.create_subscription(kind, topic, self.seen[topic].append, qos)

    def until(self, done, repeat=lambda: None):
        """Spin until `done()`, calling `repeat()` about twenty times a second."""
        deadline_s, repeat_s = time.monotonic() + PATIENCE_S, 0
        while not (result := done()):
            assert time.monotonic() < deadline_s, f"never happened; the status is {self.seen['status'][-1:]}"
            assert not self._watching or self._watching.process.poll() is None, self._watching.output
            if time.monotonic() > repeat_s:
                repeat_s = time.monotonic() + 0.05
                repeat()
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def reach(self, state):
        self.until(lambda: self.status.state in (state, "stopped"))
        assert self.status.state == state, self.status.reason

    def collect(self, topic, kind, count=1, qos=10):
        """The next `count` messages."""
        messages = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos)
        self.until(lambda: len(messages) >= count)
        self.node.destroy_subscription(subscription)
        return messages

    @contextlib.contextmanager
    def publishing(self, topic, message):
        """Yields a function that publishes `message` once."""
        publisher = self.node.create_publisher(type(message), topic, 1)
        try:
            yield lambda: publisher.publish(message)
        finally:
            self.node.destroy_publisher(publisher)

    def call(self, service, kind=None, **fields):
        """The reply, once `status` is newer than it."""
        from std_srvs.srv import Trigger

        client = self.node.create_client(kind or Trigger, service)
        self.until(client.service_is_ready)
        future = client.call_async(client.srv_type.Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        count = len(self.seen["status"])
        self.until(lambda: len(self.seen["status"]) > count + 1)
        return future.result()

    def walk(self, speed_m_s, for_s, topic="ground_truth/odom"):
        """Publish `speed_m_s` on cmd_vel. Gives the mean forward speed that `topic` shows over `for_s`."""
        from geometry_msgs.msg import Twist, Vector3
        from nav_msgs.msg import Odometry

        path, statuses = self.seen[topic], self.seen["status"]
        with self.publishing("cmd_vel", Twist(linear=Vector3(x=speed_m_s))) as publish:
            self.until(lambda: self.status.command.linear.x == speed_m_s or self.status.reason, publish)
            subscription, first = self.listen(topic, Odometry), len(statuses) - 1
            path.clear()
            self.until(lambda: path and seconds(path[-1]) - seconds(path[0]) >= for_s, publish)
            self.node.destroy_subscription(subscription)
        assert self.status.state == "walking", self.status.reason
        assert {status.command.linear.x for status in statuses[first:]} == {speed_m_s}, "the command lapsed"
        return sum(_advance_m(a, b) for a, b in zip(path, path[1:])) / (seconds(path[-1]) - seconds(path[0]))


def _advance_m(before, after):
    """Along the trunk's own x axis, from positions alone."""
    a, b, q = before.pose.pose.position, after.pose.pose.position, before.pose.pose.orientation
    return (b.x - a.x) * (1 - 2 * (q.y**2 + q.z**2)) + (b.y - a.y) * 2 * (q.x * q.y + q.w * q.z)

"""What every test, and every process that a test starts, runs under."""

import atexit
import ctypes
import os
import resource
import signal
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from go2_policy.bringup.network import ros_on_loopback

# Without this, rclpy sends a field of the wrong type as garbage, and raises nothing.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# A test must never find a robot. Links name their interface; this covers ROS and any bare participant.
os.environ.update(ros_on_loopback())
os.environ["CYCLONEDDS_URI"] = '<General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>'
# Where the controller saves what led to a stop.
_STATE = tempfile.TemporaryDirectory()
atexit.register(_STATE.cleanup)
os.environ["XDG_STATE_HOME"] = _STATE.name
os.environ.setdefault("OMP_NUM_THREADS", "1")
if os.environ.get("GO2_TEST_ISAACGYM"):  # The real one, which refuses to load after torch.
    import isaacgym  # noqa: F401
# A script's background job ignores Ctrl-C, and so would every process that a test sends one to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# Started first, so that no process is left alone with one at the end.
_SLOWEST = (
    "view/test_chromium.py",
    "identify/test_fit.py",
    "ros/",
    "packaging/",
    "docs/test_task_pages.py",
    "evaluate/",
    "view/",
    "training/",
)

# `make test` installs all that the tests need but these, and so takes any other skip for a failure.
_MAY_SKIP = (
    "making a network namespace needs root",
    "needs Python 3.8",
    "needs ffmpeg",
    "needs /dev/full",
    "there is a GPU",
    "this tests the stand-in",
    "a wheel's libddsc is private",
)


def pytest_configure(config):
    """Stacks with real-time priority would starve the tests beside them. `-m realtime` keeps it."""
    inherited = "GO2_TEST_ALONE" in os.environ  # The run that started this one has decided.
    if config.getoption("markexpr") != "realtime" and not inherited:
        resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
        pr_capbset_drop, cap_sys_nice = 24, 23
        ctypes.CDLL(None).prctl(pr_capbset_drop, cap_sys_nice, 0, 0, 0)  # Root ignores the limit.


def pytest_collection_modifyitems(items):
    def rank(item):
        return next((i for i, part in enumerate(_SLOWEST) if f"tests/{part}" in item.nodeid), len(_SLOWEST))

    items.sort(key=rank)


def _fail_if_skipped(report):
    if os.environ.get("GO2_TEST_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(allowed in reason for allowed in _MAY_SKIP):
            report.outcome, report.longrepr = "failed", f"`make test` allows no such skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.fixture
def own_plugins(monkeypatch):
    """Whatever the test registers or loads is forgotten after it."""
    import go2_training.config
    import go2_training.env.env  # noqa: F401 (Ours register first, so that they stay.)
    from go2_policy import plugins, registry
    from go2_policy.pipeline.commands import COMMANDS
    from go2_policy.pipeline.skills import SKILLS
    from go2_policy.pipeline.terms import TERMS
    from go2_policy.terrain.tiles import TILES

    tables = TERMS, plugins.SOURCES, plugins.REWARDS, plugins.TERMINATIONS, plugins.TASKS, plugins.BACKENDS
    for table in (*tables, plugins.ALGORITHMS, COMMANDS, SKILLS, TILES):
        monkeypatch.setattr(table, "_items", dict(table._items))
    monkeypatch.setattr(registry, "_loaded", {})

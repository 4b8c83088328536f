"""Where a launch puts ROS, on each distribution and middleware, and which names it claims."""

import contextlib
import os

import pytest

from go2_policy.bringup.claims import LAUNCH_ID, launch_claims, node_claims
from go2_policy.bringup.network import terminal_advice
from go2_policy.bringup.plan import make_plan
from go2_policy.errors import Go2Error

CYCLONE = "rmw_cyclonedds_cpp"


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    """Sets variables in a terminal that has none of ROS's, on a computer with any interface asked for."""
    monkeypatch.setattr("go2_policy.bringup.settings.find_interface", lambda name: None)
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("ROS_", "RMW_"))}
    monkeypatch.setattr(os, "environ", clean)
    return clean.update


def plan(target="robot", **arguments):
    arguments = {"interface": "eth0", **arguments} if target == "robot" else arguments
    return make_plan(target, {name: str(value) for name, value in arguments.items()})


@pytest.mark.parametrize("target", ["sim", "robot"])
@pytest.mark.parametrize("distribution", ["foxy", "humble", "jazzy"])
def test_nothing_in_the_users_terminal_opens_the_network(target, distribution, terminal):
    ways_out = (
        "CYCLONEDDS_URI",
        "FASTRTPS_DEFAULT_PROFILES_FILE",
        "ROS_DISCOVERY_SERVER",
        "ROS_STATIC_PEERS",
    )
    terminal(dict.fromkeys(ways_out, "the lab"), ROS_DISTRO=distribution, ROS_DOMAIN_ID="7")
    closed = {**os.environ, **plan(target).environment}
    assert "the lab" not in closed.values()
    assert (closed.get("ROS_LOCALHOST_ONLY") == "1") == (distribution != "jazzy")
    assert plan(target, localhost_only=False).environment == {"ROS_DOMAIN_ID": "7"}


def test_a_middleware_that_cannot_be_confined_is_refused(terminal):
    terminal(RMW_IMPLEMENTATION="rmw_zenoh_cpp")
    with pytest.raises(Go2Error, match="not rmw_zenoh_cpp"):
        plan()
    assert plan(localhost_only=False)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"ROS_DISTRO": "foxy"}, "runs out of memory"),
        ({"ROS_DISTRO": "foxy", "RMW_IMPLEMENTATION": CYCLONE}, "cannot stay on this machine"),
        ({"ROS_DISTRO": "galactic"}, "cannot stay on this machine"),
        ({"ROS_DISTRO": "jazzy", "RMW_IMPLEMENTATION": CYCLONE}, "cannot stay on this machine"),
    ],
)
def test_ros_leaves_a_domain_that_it_cannot_share_and_is_refused_if_sent_there(variables, cause, terminal):
    terminal(variables)
    environment = plan().environment
    assert environment["ROS_DOMAIN_ID"] == "42" and "export ROS_DOMAIN_ID=42" in terminal_advice(environment)
    terminal(ROS_DOMAIN_ID="0")
    with pytest.raises(Go2Error, match=f"{cause}.*ROS_DOMAIN_ID=42"):
        plan()
    terminal(ROS_DOMAIN_ID="42")
    with pytest.raises(Go2Error, match="ROS_DOMAIN_ID=43"):
        plan(dds_domain=42)


def test_elsewhere_ros_keeps_its_usual_domain_and_other_terminals_need_nothing():
    environment = plan().environment
    assert environment["ROS_DOMAIN_ID"] == "0" and not terminal_advice(environment)


def test_the_advice_undoes_a_terminals_own_fast_dds_settings(terminal):
    terminal(ROS_DISTRO="jazzy", ROS_DISCOVERY_SERVER="the lab")
    advice = terminal_advice(plan().environment)
    assert "ROS_DISCOVERY_SERVER=''" in advice and "CYCLONEDDS_URI" not in advice


@pytest.mark.parametrize("text", ["-1", "233", "lab", "1.5"])
def test_a_ros_domain_that_does_not_exist_is_refused(text, terminal):
    terminal(ROS_DOMAIN_ID=text)
    with pytest.raises(Go2Error, match="from 0 to 232"):
        plan()


@pytest.mark.parametrize(
    ("first", "second", "advice"),
    [
        ({"target": "robot"}, {"target": "sim"}, "namespace:="),
        ({"target": "sim"}, {"target": "robot", "shadow": True}, "namespace:="),
        ({"target": "sim", "namespace": "/a/"}, {"target": "robot", "namespace": "a"}, "namespace:="),
        ({"target": "sim", "robots": 2}, {"target": "robot", "namespace": "go2_2"}, "namespace:="),
        ({"target": "sim"}, {"target": "sim", "namespace": "b", "dds_domain": 202}, "use_sim_time:=false"),
        ({"target": "sim"}, {"target": "sim", "namespace": "b", "use_sim_time": False}, "dds_domain:="),
        ({"target": "robot"}, {"target": "robot", "namespace": "b"}, "controls the robot"),
        ({"target": "robot"}, {"target": "sim", "namespace": "b"}, None),
        ({"target": "robot"}, {"target": "robot", "namespace": "b", "shadow": True}, None),
    ],
)
def test_a_second_stack_is_refused_while_the_first_has_its_names(first, second, advice, terminal):
    terminal(ROS_DOMAIN_ID="200")
    first, second = (plan(**{"dds_domain": 201, **arguments}) for arguments in (first, second))
    refusal = pytest.raises(Go2Error, match=advice) if advice else contextlib.nullcontext()
    with launch_claims(first), refusal, launch_claims(second):
        pass
    with launch_claims(second):
        pass


def test_a_controller_started_by_hand_or_left_by_a_killed_launch_keeps_its_names(terminal):
    terminal(ROS_DOMAIN_ID="200")
    stack = plan(dds_domain=201)
    with launch_claims(stack), pytest.raises(Go2Error, match="already answers"), node_claims("/"):
        pass
    with contextlib.ExitStack() as orphan:
        with launch_claims(stack) as environment:
            terminal(environment)
            orphan.enter_context(node_claims("/"))
        del os.environ[LAUNCH_ID]
        with pytest.raises(Go2Error, match="already answers"), launch_claims(stack):
            pass

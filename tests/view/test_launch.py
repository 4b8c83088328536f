"""The view of the ROS 2 nodes."""

import pytest

from go2_policy.bringup.plan import make_plan
from support.browser import address_in
from support.bundles import make_bundle
from support.dds import private_domain
from support.ros import Probe, launch, need_ros, new_domain
from support.view import NO_BROWSER, Tab, until


def view_of(target, **arguments):
    processes = make_plan(target, {"interface": "lo", **arguments}).processes
    return next((process for process in processes if process.executable == "view_node"), None)


def test_a_real_robots_view_must_be_asked_for_and_so_must_its_controls(monkeypatch):
    assert view_of("sim").parameters["view_drives"] and not view_of("sim").ends_launch(2)
    assert view_of("sim", headless="true") is None and view_of("robot") is None
    assert not view_of("robot", headless="false").parameters["view_drives"]
    assert view_of("robot", headless="false", view_drives="true").parameters["view_drives"]
    monkeypatch.setattr("go2_policy.bringup.settings.find_interface", lambda name: None)
    assert not view_of("sim", interface="cable0").parameters["view_drives"]


@pytest.mark.parametrize("drives", [True, False])
def test_it_shows_the_nodes_and_drives_them_unless_it_is_read_only(drives, tmp_path, monkeypatch):
    need_ros()
    monkeypatch.setenv("BROWSER", NO_BROWSER["BROWSER"])
    ros_domain = new_domain()
    arguments = {"policy": make_bundle(tmp_path), "lockstep": True, "headless": False, "view_port": 0}
    with private_domain() as domain, launch(
        "sim", ros_domain, dds_domain=domain, view_drives=drives, **arguments
    ) as stack, Tab(address_in(lambda: stack.output)) as tab:
        until(lambda: "walking" in tab.text and not tab.banner["alarm"])
        assert tab.banner["drives"] == drives and ("read-only" in tab.text) != drives
        if drives:
            until(lambda: "vx +0.50" in tab.text, lambda: tab.send(held=["KeyW"]))
            tab.send(pressed=["Escape"])
            until(lambda: "emergency stop" in tab.text)
        else:
            with Probe(ros_domain, watching=stack) as probe:
                probe.until(
                    lambda: len(probe.seen["status"]) > 20, lambda: tab.send(held=["KeyW"], pressed=["KeyX"])
                )
                assert (probe.status.state, probe.status.source) == ("walking", "none")
        stack.ctrl_c()
        assert stack.wait() == 0 and "Traceback" not in stack.output

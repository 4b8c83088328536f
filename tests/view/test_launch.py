"""When a launch starts the view, and with controls."""

from go2_policy.bringup.plan import make_plan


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

"""With the view open, the stack holds the wall clock: `scripts/with-env pytest -m realtime -s tests/view`."""

import contextlib
import json
import os
import time

import psutil
import pytest

from support.browser import address_in, banner, chromium, click, open_page
from support.dds import private_domain
from support.ros import GO2, Probe, Running, launch, need_ros, new_domain, seconds
from support.view import NO_BROWSER, until

pytestmark = pytest.mark.realtime

MEASURED_S = 30
POLICY = os.environ.get("GO2_TEST_POLICY", "default")


@contextlib.contextmanager
def browser_on_one_core():
    """Standing in for a GPU, a software renderer would take every core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    with chromium() as browser:
        os.sched_setaffinity(0, cores)
        yield browser


def walk_in_circles(page):
    until(lambda: "walking" in banner(page) or "stopped" in banner(page))
    page.keyboard.down("w")
    page.keyboard.down("q")
    until(lambda: "vx +0.00" not in banner(page) or "stopped" in banner(page))


def cpu_percent(process):
    return round(100 * sum(process.cpu_times()[:2]) / (time.time() - process.create_time()))


def settle(probe):
    """Loading the page fills every core, and a virtual machine's host answers that by pausing it."""
    probe.until(lambda: psutil.cpu_percent(interval=1) < 88)


@pytest.mark.parametrize("lockstep", [True, False])
def test_the_ros_nodes_hold_real_time_and_nothing_stops_them(monkeypatch, lockstep):
    need_ros()
    monkeypatch.setenv("BROWSER", NO_BROWSER["BROWSER"])
    ros_domain, arguments = new_domain(), {"policy": POLICY, "headless": False, "view_port": 0}
    arguments.update(lockstep=lockstep, autostart=lockstep)
    with browser_on_one_core() as browser, private_domain() as domain, launch(
        "sim", ros_domain, dds_domain=domain, **arguments
    ) as stack, Probe(ros_domain, watching=stack) as probe:
        page = open_page(browser, address_in(lambda: stack.output))
        if not lockstep:
            settle(probe)
            click(page, "Stand")
            probe.until(lambda: probe.status.state in ("standing", "stopped"))
            click(page, "Walk")
        walk_in_circles(page)
        marks = []
        for wait_s in (1, MEASURED_S):
            end_s = time.monotonic() + wait_s
            probe.until(lambda end_s=end_s: time.monotonic() > end_s)
            marks.append((time.monotonic(), seconds(probe.collect("status", type(probe.status))[0])))
        factor = (marks[1][1] - marks[0][1]) / (marks[1][0] - marks[0][0])
        load = cpu_percent(stack.child("view_node"))
        print(f"\nROS 2, {lockstep=}: {factor:.3f} × real time; the view takes {load} % of a core")
        print(f"{sum(p.memory_full_info().pss for p in stack.family()) / 1e6:.0f} MB in all")
        assert probe.status.state == "walking", probe.status.reason
        assert probe.status.command.linear.x > 0 and factor > 0.98


def test_go2_sim_holds_real_time():
    command = [*GO2, "sim", "--policy", POLICY, "--port", "0", "--json"]
    with browser_on_one_core() as browser, Running(command, **NO_BROWSER) as sim:
        sim.expect("walking")
        started_s = time.monotonic()
        walk_in_circles(open_page(browser, address_in(lambda: sim.output)))
        time.sleep(MEASURED_S)
        views = [child for child in sim.family() if "go2_sim_bridge.view" in " ".join(child.cmdline())]
        load = cpu_percent(views[0])
        assert "stopped" not in sim.output
        sim.ctrl_c()
        sim.expect("distance_m")
        wall_s, report = time.monotonic() - started_s, json.loads(sim.output.splitlines()[-1])
    print(f"\ngo2 sim: {report['seconds'] / wall_s:.3f} × real time; the view takes {load} % of a core")
    assert report["seconds"] / wall_s > 0.98 and not report["fell"]

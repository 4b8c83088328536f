"""The controller and a real `go2 guard` process on loopback DDS, by the simulator's clock."""

import contextlib

import pytest

pytest.importorskip("cyclonedds")
pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.dds import DdsLink
from go2_policy.status.modes import Mode
from go2_policy.supervision import runner as runner_module
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor
from go2_sim_bridge.dds.bridge import Bridge
from go2_sim_bridge.robot import SimulatedRobot
from support.dds import PATIENCE_S, eventually, guard_process, private_domain, running, step_until
from support.rig import HASTY, is_damping, standing_bundle


def test_a_guard_process_damps_within_100_ms_of_the_controller_vanishing():
    robot, obeyed = SimulatedRobot(), []
    step = robot.step

    def watched_step():
        obeyed.append((robot.time_s, is_damping(robot.motor_command)))
        return step()

    robot.step = watched_step
    with private_domain() as domain, running(Bridge(robot, domain=domain, lockstep=True)), guard_process(
        domain
    ) as guard:
        with contextlib.closing(DdsLink("lo", domain, lockstep=True)) as link:
            runner = Runner(Supervisor(link, standing_bundle(), HASTY, Options()))
            step_until(runner, lambda now: now.guard_alive and now.state)
            assert runner.request("stand").accepted and runner.request("walk").accepted
            step_until(runner, lambda now: now.mode is Mode.WALKING)
            vanished_s = link.now()
        damped_s = eventually(lambda: next((t for t, damped in obeyed if damped and t > vanished_s), None))
        assert 0.05 < damped_s - vanished_s <= 0.1
        guard.terminate()
        assert guard.wait(PATIENCE_S) == 0 and "damping: the controller was silent" in guard.stdout.read()


def test_on_the_wrong_domain_the_error_names_where_it_looked(monkeypatch):
    monkeypatch.setattr(runner_module, "CONNECT_TIMEOUT_S", 0.3)
    with private_domain() as domain:
        link = DdsLink("lo", domain)
        core = Supervisor(link, standing_bundle(), HASTY, Options(autostart=True))
        commands = core.events.tap(kinds=["command"])
        with pytest.raises(Go2Error, match=f"rt/lowstate.*domain {domain} on lo"):
            Runner(core, f"DDS domain {domain} on lo").run()
    assert commands.drain() == []

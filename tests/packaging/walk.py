"""Walks the lockstep bridge on domain argv[1] for two seconds, and prints the estimated metres."""

import math
import sys

from go2_policy.bringup.plan import resolve
from go2_policy.bringup.preflight import load_controller
from go2_policy.link.dds import DdsLink
from go2_policy.status.modes import Mode
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor

link = DdsLink("lo", int(sys.argv[1]), lockstep=True)
runner = Runner(Supervisor(link, *load_controller(resolve("sim", {}))))
while not (runner.snapshot.step and runner.snapshot.step.number >= 100):
    link.wait(0.01)
    runner.set_velocity(0.5, 0.0, 0.0)
    runner.step()
    assert runner.snapshot.mode is not Mode.STOPPED, runner.snapshot.reason
print(math.hypot(*runner.snapshot.estimate.position[:2]))
runner.close()

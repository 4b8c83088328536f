"""Trials with the shipped policies that are too long to repeat in full in every test run.

From `tests`: `python -m support.strides stops 1.0`, `gaps 0.5 0.07` or `blends 100`.
"""

import copy
import functools
import sys

import numpy as np

from go2_policy.behaviours.walk import BLEND_S
from go2_policy.bundle.bundle import Bundle
from go2_policy.safety.lying import tilt_rad
from go2_policy.status.modes import Mode
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.rig import HASTY, LIMITS, Rig

STRIDE_S = 1 / 3


def walking(vx, policy="default", **options):
    """At speed. `rig.go(seconds)` keeps it so."""
    rig = Rig(SimulatedRobot(Scenario(released=True)), Bundle.load(policy), HASTY, on_robot=False, **options)
    rig.go = lambda seconds, each=None: rig.run(
        seconds, lambda: (rig.runner.set_velocity(vx, 0, 0), each and each())
    )
    rig.walk().go(1 + vx / 2)
    return rig


def stand_from(qpos, qvel, rest_s=3.0):
    """Damp a robot that is in this state, and then ask it to stand. Gives what came of that."""
    rig = Rig(SimulatedRobot(Scenario(released=True)), _default(), LIMITS, on_robot=False)
    rig.ask("take_over").until(Mode.PASSIVE).ask("estop")
    data = rig.robot.body.data
    data.qpos[:], data.qvel[:] = qpos, qvel
    rig.run(rest_s)
    if not rig.ask("reset_estop").runner.request("stand").accepted:
        return "refused"
    rig.run(0.01)
    while rig.core.machine.goal is Mode.STANDING and rig.mode is not Mode.STANDING:
        rig.step()
    if rig.mode is Mode.STANDING:
        return "stood" if rig.robot.truth().position_m[2] > 0.25 else "sagged"
    rig.run(2)
    return "tipped" if tilt_rad(rig.now.state) > LIMITS.tilt_rad else "gave up"


@functools.lru_cache(maxsize=None)
def _default():
    return Bundle.load("default")


def stops(vx, moments=40, policy="default"):
    rig, outcomes = walking(vx, policy), []
    for _ in range(int(moments)):
        rig.go(STRIDE_S / moments)
        outcomes.append(stand_from(*copy.deepcopy((rig.robot.body.data.qpos, rig.robot.body.data.qvel))))
    return {outcome: outcomes.count(outcome) for outcome in set(outcomes)}


def gaps(vx, gap_s, count=20, policy="default", **options):
    """A gap in the states about every second, at each moment of the stride in turn."""
    rig, tilts = walking(vx, policy, **options), []
    start_m, start_s = rig.robot.truth().position_m, rig.robot.time_s
    for _ in range(int(count)):
        rig.robot.inject({"kind": "loss", "direction": "state", "for_s": gap_s})
        rig.go(1 + STRIDE_S / count, lambda: tilts.append(tilt_rad(rig.robot.body)))
    speed = np.linalg.norm((rig.robot.truth().position_m - start_m)[:2]) / (rig.robot.time_s - start_s)
    return {"mode": rig.mode.value, "reason": rig.now.reason, "tilt_rad": max(tilts), "speed_m_s": speed}


def blends(count, vx=1.0):
    """The largest step of a target on the wire, in blends and in the plain walking between them."""
    rig, rng = walking(vx, policies=("agile",)), np.random.default_rng(0)
    largest = {"default": 0.0, "agile": 0.0, "blend": 0.0}

    def measure(name, seconds):
        written = len(rig.wire)
        rig.go(seconds)
        steps = abs(np.diff([sent.command.q for sent in rig.wire[written - 1 :]], axis=0))
        largest[name] = max(largest[name], steps.max())

    measure("default", 2.0)
    for index in range(int(count)):
        name = ("agile", "default")[index % 2]
        assert rig.runner.select_policy(name).accepted, rig.now.reason
        measure("blend", BLEND_S + 0.5)
        measure(name, rng.uniform(0.4, 0.4 + STRIDE_S))
        assert rig.mode is Mode.WALKING and rig.robot.truth().position_m[2] > 0.2, rig.now.reason
    return largest


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*map(float, sys.argv[2:])))

"""Seeded places on stairs, ramps and rough ground, and how a robot walks to each.

From `tests`, `python -m support.grounds COUNT [SEED]` stands, walks on and lies down at that many.
"""

import collections
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from go2_policy import Go2Error
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.safety.lying import tilt_rad
from go2_policy.terrain.scenes import SCENES
from go2_sim_bridge.api import SimulatedGo2

FACINGS = ("up", "down", "across")
_START_M, _HALF_WIDTH_M, _STEPS, _RAMP_M, _LANDING_M = 0.7, 4.0, 10, 3.0, 4.0


def _box(x_m, top_m, length_m, pitch_rad=0.0):
    """A slab whose top's near edge is at (x_m, top_m)."""
    cos, sin, half_m = math.cos(pitch_rad), math.sin(pitch_rad), 0.5
    x, z = x_m + cos * length_m / 2 + sin * half_m, top_m + sin * length_m / 2 - cos * half_m
    quat = f"{math.cos(pitch_rad / 2)} 0 {-math.sin(pitch_rad / 2)} 0"
    return f'<geom type="box" pos="{x} 0 {z}" size="{length_m / 2} {_HALF_WIDTH_M} {half_m}" quat="{quat}"/>'


def _scene(slabs):
    floor = _box(_START_M - _LANDING_M, 0.0, _LANDING_M)
    return f"<mujoco><worldbody>{floor}{''.join(slabs)}</worldbody></mujoco>"


def stairs(rise_m, tread_m):
    """MJCF of a flight ahead of the robot, which leads down if `rise_m` is negative."""
    lengths_m = [tread_m] * (_STEPS - 1) + [_LANDING_M]
    return _scene(_box(_START_M + i * tread_m, (i + 1) * rise_m, lengths_m[i]) for i in range(_STEPS))


def ramp(angle_rad):
    end_m = _START_M + _RAMP_M * math.cos(angle_rad), _RAMP_M * math.sin(angle_rad)
    return _scene([_box(_START_M, 0.0, _RAMP_M, angle_rad), _box(*end_m, _LANDING_M)])


class Place(NamedTuple):
    """The robot walks to `x_m`, and then turns.

    The ground is a built-in scene, `steps` of `size` metres, or a `ramp` of `size` degrees.
    """

    ground: str
    size: float
    facing: str
    policy: str
    x_m: float
    turn_rad: float = 0.0
    tread_m: float = 0.28

    def scene(self, folder):
        if self.ground in SCENES:
            return self.ground
        size = -self.size if self.facing == "down" else self.size
        text = stairs(size, self.tread_m) if self.ground == "steps" else ramp(math.radians(size))
        path = folder / f"{self.ground}_{size:.3f}_{self.tread_m:.3f}.xml"
        path.write_text(text)
        return path

    def twists(self, truth):
        """The velocities that lead there. `truth` gives the robot's."""

        def heading_rad():
            return float(rpy_from_quat(truth().quat_wxyz)[2])

        while truth().position_m[0] < self.x_m:
            yield 0.5, 0.0, -heading_rad()
        while abs(heading_rad()) < abs(self.turn_rad):
            yield 0.0, 0.0, math.copysign(0.8, self.turn_rad)

    def robot(self, folder):
        """A `SimulatedGo2` that has walked there, in mid-stride."""
        robot = SimulatedGo2(self.policy, self.scene(folder))
        robot.stand()
        for twist in self.twists(robot.truth):
            assert robot.time_s < 30, "the policy did not get there"
            robot.move(*twist, seconds=0.04)
        return robot


def place(seed):
    """Two in three are on stairs of 8 to 17 cm, and the rest on ramps of up to 20°."""
    rng, facing = np.random.default_rng(seed), FACINGS[seed % 3]
    x_m = _START_M + rng.uniform(0.0, 1.5)
    turn_rad = rng.choice([-1, 1]) * rng.uniform(1.0, 1.8) if facing == "across" else 0.0
    if seed // 3 % 3 == 2:
        policy = str(rng.choice(["default", "default", "agile", "perceptive"]))
        return Place("ramp", rng.uniform(8, 20), facing, policy, x_m, turn_rad)
    rise_m = rng.uniform(0.08, 0.17)
    policy = "default" if rise_m < 0.115 else "perceptive"
    return Place("steps", rise_m, facing, policy, x_m, turn_rad, rng.uniform(0.26, 0.32))


def watch(robot, seconds):
    """The trunk's greatest tilt meanwhile, and how far it has gone over the ground."""
    start_m, most_rad = robot.truth().position_m, 0.0
    for _ in range(round(seconds / 0.1)):
        robot.wait(0.1)
        most_rad = max(most_rad, tilt_rad(robot.truth()))
    return most_rad, math.dist(start_m[:2], robot.truth().position_m[:2])


def halts(seed):
    """What came of `stand`, `walk` and `lie_down` at a place. Where lying down is refused, Ctrl-C follows."""
    where = place(seed)
    with tempfile.TemporaryDirectory() as folder:
        try:
            robot = where.robot(Path(folder))
        except (Go2Error, AssertionError):
            return {"outcome": "the policy did not get there"}
    try:
        asked_at_m = robot.truth().position_m
        robot.stand()
        halting_m = math.dist(asked_at_m[:2], robot.truth().position_m[:2])
        drift_m, start_m = watch(robot, 2)[1], robot.truth().position_m
        robot.move(0.3 if where.turn_rad else 0.5, seconds=1)
        walked_m = math.dist(start_m, robot.truth().position_m)
        try:
            robot.lie_down()
            outcome = "lay down"
        except Go2Error as error:
            if "across this slope" not in str(error):
                raise
            outcome = "refused, and lay down at the exit"
            robot._backing._runner.core.resting.insist()
        lean_rad = watch(robot, 7)[0]
    except Go2Error as error:
        return {"outcome": f"FELL: {error}"}
    outcome = outcome if robot.state == "passive" and lean_rad < 0.8 else "FELL while lying"
    figures = {"halting_m": halting_m, "drift_m": drift_m, "walked_m": walked_m, "lean_rad": lean_rad}
    return {"outcome": outcome, **figures, "then": _rise(robot)}


def _rise(robot):
    if not robot._backing.request("stand").accepted:
        return "refused to rise"
    lean_rad = watch(robot, 6)[0]
    return (
        "FELL while rising" if lean_rad > 0.8 else "rose" if robot.state == "standing" else "gave up rising"
    )


def main(count, first_seed=0):
    outcomes = collections.Counter()
    for seed in range(first_seed, first_seed + count):
        result = halts(seed)
        print(seed, *place(seed)[:4], result, flush=True)
        outcomes.update(filter(None, (result["outcome"], result.get("then"))))
    print(dict(outcomes))
    return any("FELL" in outcome for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

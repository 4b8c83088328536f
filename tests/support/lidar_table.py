"""The table in docs/lidar.md: `PYTHONPATH=tests python -m support.lidar_table [ROW…] [--first-seed N]`.

Each seed draws a scene of its own. The robots walk side by side, on the controller's odometry, mapper,
lookout and command limits, but without its modes and its wire, which cost three times as much.
It exits with 1 if a row misses its mark, as `drops` and `walls` do with `--ignore-obstacles`.
"""

import argparse
import math
import sys
from dataclasses import dataclass, field, replace
from functools import partial

import mujoco
import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import BatchController
from go2_policy.bundle.verdict import checked_climbs
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.lidar import laser_scan
from go2_policy.lidar.cloud import encode_cloud
from go2_policy.lidar.lookout import look_ahead
from go2_policy.lidar.map_client import LOOKOUT_PERIOD_S, read_map
from go2_policy.lidar.mapper import Mapper
from go2_policy.lidar.poses import Pose
from go2_policy.operator.command_mux import CommandMux
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, rpy_from_quat
from go2_policy.safety import checks
from go2_policy.terrain.shapes import Box
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.drives import Drives
from go2_sim_bridge.physics.lidar import Lidar, LidarSettings
from go2_sim_bridge.physics.range_sensors import RangeSensor, RangeSensorSettings
from go2_tools.evaluate.score import platform, staircase
from go2_tools.evaluate.trials import Trial
from go2_tools.evaluate.world import TrialWorld

BUILT_IN, SETS_OFF_S = ("L1", "L2"), 0.6
POLICIES = ("perceptive", "default", "agile")  # The seeds take them in turn.
NOISE = (0.02, 0.001, 0.05, 0.1, 0.2)  # Of the gyro, q, dq, the accelerometer and the torques.


def box(x0, x1, top, y0=-4.0, y1=4.0, bottom=-0.1):
    return Box(
        ((x0 + x1) / 2, (y0 + y1) / 2, (top + bottom) / 2), ((x1 - x0) / 2, (y1 - y0) / 2, (top - bottom) / 2)
    )


def ramp(x0, z0, x1, z1):
    pitch, half_m = math.atan2(z1 - z0, x1 - x0), 0.05
    centre_m = (x0 + x1) / 2 + half_m * math.sin(pitch), 0, (z0 + z1) / 2 - half_m * math.cos(pitch)
    return Box(
        centre_m, (math.hypot(x1 - x0, z1 - z0) / 2, 4, half_m), quat_from_rpy(np.array([0, -pitch, 0]))
    )


def hill(x_m, degrees, run_m=1.5, top_m=0.8):
    height_m, crest_m = run_m * math.tan(math.radians(degrees)), x_m + run_m
    down = ramp(crest_m + top_m, height_m, crest_m + top_m + run_m, 0)
    return [ramp(x_m, 0, crest_m, height_m), box(crest_m, crest_m + top_m, height_m), down]


@dataclass
class Case:
    """One robot. With a `goal_m`, it is steered that far along x.

    `each` is called at every sweep, and `room_m` every 20 ms. It ends once it has stood for `patience_s`.
    """

    boxes: list
    sensors: str
    seed: int
    twist: tuple
    seconds: float
    heading_deg: float = 0.0
    goal_m: float = math.inf
    each: object = None
    room_m: object = None
    patience_s: float = math.inf
    policy: str = ""
    ignores: bool = False
    notes: list = field(default_factory=list)


class Walker:
    def __init__(self, case, bundle, limits):
        self.case, self.mapper, self.scanner = case, Mapper(), laser_scan.LaserScanner()
        self.mux = CommandMux(bundle.spec.commands, limits, Options(on_robot=False))
        self.mux.ignores_obstacles, self.room_m = case.ignores, math.inf
        self.halts, self.fell, self.still_s, self._halted = [], False, 0.0, True
        # About as far off its mount as a calibration leaves it.
        off = np.random.default_rng(case.seed).uniform(-1, 1, (2, 3)) * [
            [0.01, 0.005, 0.005],
            [0.005, 0.005, 0.02],
        ]
        self.sensors = [
            Lidar(
                LidarSettings(kind=kind, xyz_error_m=off[0].tolist(), rpy_error_rad=off[1].tolist()),
                case.seed,
            )
            if kind in BUILT_IN
            else RangeSensor(RangeSensorSettings(kind=kind), case.seed)
            for kind in case.sensors.split("+")
        ]

    def sense(self, world, row, pose):
        data, now_s = world.posed(row), pose.time_s
        for sensor in self.sensors:
            for payload in map(
                encode_cloud, sensor.scan(world.model, data, world.model.body("base_link").id, now_s)
            ):
                if isinstance(sensor, Lidar):
                    self.mapper.add_cloud(payload, now_s)
                else:
                    self.mapper.add_other(sensor.topic, payload, now_s, now_s, sensor.mount)
        self.pose, self.now_s, self.world, self.row = pose, now_s, world, row
        self.position_m, self.quat_wxyz = world.position_m[row].copy(), world.quat_wxyz[row].copy()
        self.mapper.add_pose(pose)
        for sweep in self.mapper.work():
            self.scanner.add(sweep)
            if self.case.each and now_s > SETS_OFF_S:
                self.case.notes.append(self.case.each(self))

    def command(self, dt, sees):
        case, mux, twist = self.case, self.mux, self.case.twist
        if case.goal_m < math.inf:
            twist = *twist[:2], -1.5 * (rpy_from_quat(self.quat_wxyz)[2] + self.position_m[1])
        mux.set_velocity(self.now_s, twist)
        if case.room_m:
            self.room_m = min(self.room_m, case.room_m(self))
        view = self.mapper.view
        doubt = (view.doubt or "an old map" * (self.now_s - view.time_s > 0.5)) if sees else ""
        command = mux.step(self.now_s, dt, self.now_s < SETS_OFF_S or bool(doubt))
        halted = not (command.vx or command.vy)
        if halted and not self._halted:
            self.halts.append(f"{doubt or mux.way.obstacle} at {self.position_m[0]:.2f} m")
        self._halted, self.still_s = halted, (self.still_s + dt) * (halted and bool(self.halts))
        return command

    @property
    def done(self):
        case = self.case
        over = self.now_s > case.seconds or self.still_s > case.patience_s or self.position_m[0] > case.goal_m
        return over or self.fell or self.room_m <= 0

    def ranges_m(self):
        return self.scanner.ranges_m()


def walk(cases):
    """A `Walker` for each case, as it ended."""
    groups = {}
    for case in cases:
        groups.setdefault(case.policy or POLICIES[case.seed % 3], []).append(case)
    return [walker for group in groups.items() for walker in _walk(*group)]


def _walk(policy, cases):
    bundle, count, rng = Bundle.load(policy), len(cases), np.random.default_rng(0)
    spec, hardware, climbs = bundle.spec, bundle.hardware(), checked_climbs(bundle)
    limits, controller, estimator = (
        load_limits().for_bundle(spec),
        BatchController(bundle, count),
        Estimator(count),
    )
    target, kp, kd = (
        np.tile(getattr(controller.pipeline, x), (count, 1)) for x in ("default_pose", "kp", "kd")
    )
    trials = [Trial(course=case.boxes, heading_deg=case.heading_deg) for case in cases]
    world, drives = TrialWorld(trials, hardware.dynamics, target), Drives(STEP_S, target, kp, kd, hardware)
    last = slice(
        world.model.ngeom - max(len(case.boxes) for case in cases), None
    )  # Tight bounds are quicker.
    world.engine.expand("geom_rbound")[:, last] = np.linalg.norm(
        world.engine.expand("geom_size")[:, last], axis=-1
    )
    walkers, running = [Walker(case, bundle, limits) for case in cases], np.ones(count, bool)
    commands, readings = (
        [None] * count,
        {name: np.zeros((count, *x.shape)) for name, x in spec.sources.items()},
    )
    step = 0
    while running.any():
        true = world.gyro, world.q, world.dq, world.accel, drives.motors.reported_nm
        measured = [x + rng.normal(0, sigma, x.shape) for x, sigma in zip(true, NOISE)]
        estimate, tilted = (
            estimator.update(5 * STEP_S, world.quat_wxyz, *measured),
            checks.tilted(world.quat_wxyz, limits),
        )
        acts = step % round(spec.dt / STEP_S) == 0
        for row in np.flatnonzero(running):
            walker, joints = walkers[row], (world.quat_wxyz[row].copy(), measured[1][row])
            pose = Pose(step * STEP_S, estimate.position[row], *joints, estimate.foot_contact[row])
            walker.sense(world, row, pose)
            mux, view = walker.mux, walker.mapper.view
            if step % round(LOOKOUT_PERIOD_S / STEP_S) == 0:
                mux.way = look_ahead(view, pose, mux.course, climbs, limits.acceleration_m_s2)
            if acts:
                commands[row] = spec.commands.vector(walker.command(spec.dt, bool(spec.sources)))
                for name, values in readings.items():
                    values[row] = read_map(view, pose, name, spec.sources[name])
            walker.fell = bool(tilted[row])
            running[row] = not walker.done
        if acts:
            sensors = Sensors(*(x.astype(np.float32) for x in (world.quat_wxyz, *measured[:3])))
            for name, values in {**readings, "lin_vel": estimate.lin_vel}.items():
                sensors.supply(name, values.astype(np.float32))
            target = controller.step(sensors, np.array(commands, np.float32))
        for _ in range(5):
            world.step(drives.torque(target, controller.kp, world.q, world.dq), running)
        step += 5
    return walkers


def toes_m(walker):
    """How far along x the foremost foot reaches."""
    feet_m = walker.position_m + body_to_world(walker.quat_wxyz, foot_kinematics(walker.pose.q)[0])
    return feet_m[:, 0].max() + 0.022


def gap_m(walker):
    """From the robot to the last box."""
    model, data = walker.world.model, walker.world.posed(walker.row)
    own = np.flatnonzero(model.body_rootid[model.geom_bodyid] == model.body("base_link").id)
    return min(mujoco.mj_geomDistance(model, data, geom, model.ngeom - 1, 1.0, None) for geom in own)


def hazard(kind, sensors, seed, twist, heading_deg):
    """Far enough along the robot's way for it to reach its speed. Every fifth is urged on for 5 s more."""
    rng = np.random.default_rng([seed, 5])
    way_m = 0.55 + 0.9 * math.hypot(*twist[:2]) + rng.uniform(0, 0.3)
    course_rad = math.radians(heading_deg) + math.atan2(twist[1], twist[0])
    x_m = way_m * math.cos(course_rad) + 0.25 * abs(math.sin(course_rad))
    y_m, half_m = x_m * math.tan(course_rad) + rng.uniform(-0.1, 0.1), rng.uniform(0.25, 0.5)
    deep_m = rng.choice([0.5, 0.5, 0.7, 1.0, 3.5])
    boxes = {
        "drop": [box(-4, x_m, deep_m)],
        "trench": [box(-4, x_m, deep_m), box(x_m + 2 * half_m, 6, deep_m)],
        "wall": [box(x_m, x_m + 0.1, 2.5)],
        "block": [box(x_m, x_m + 2 * half_m, 0.9, y_m - half_m, y_m + half_m)],
        "post": [box(x_m, x_m + half_m / 5, 2.0, y_m - half_m / 10, y_m + half_m / 10)],
        "bench": [box(x_m, x_m + 0.4, 0.36 + half_m / 5, bottom=0.3)],
    }[kind]
    room_m = (lambda walker: x_m - toes_m(walker)) if kind in ("drop", "trench") else gap_m
    patience_s = 0.8 if seed % 5 else 5.0
    return Case(
        boxes, sensors, seed, twist, 8 + patience_s, heading_deg, room_m=room_m, patience_s=patience_s
    )


def report(text, met):
    print(text if met else f"{text}: MISSED", flush=True)
    return met


def hazards(kinds, moves, args, sensors):
    met = True
    for kind in kinds:
        cases = [hazard(kind, sensors, seed, *move) for seed in args.seeds for move in moves]
        walkers = walk([replace(case, ignores=args.ignore_obstacles) for case in cases])
        room_m, failed = [x.room_m for x in walkers], [x for x in walkers if x.room_m <= 0 or x.fell]
        left = f"room left {min(room_m):.2f} to {max(room_m):.2f} m"
        met &= report(f"{kind}, {sensors}: {len(failed)} of {len(walkers)} failed; {left}", not failed)
        for x in failed:
            print(f"  seed {x.case.seed}, {x.case.twist}, {x.case.heading_deg}°: {x.halts}")
    return met


def building(sensors, seed, way):
    """A threshold, a doorway, a ramp and stairs, in any order. The risers go up to the verdict's."""
    rng, boxes, x_m = np.random.default_rng([seed, 6, way]), [], 0.9
    for part in rng.permutation(["threshold", "doorway", "ramp", "stairs"]):
        if part == "threshold":
            boxes.append(box(x_m, x_m := x_m + rng.uniform(0.04, 0.3), rng.uniform(0.02, 0.05)))
        elif part == "doorway":
            middle_m, x_m = rng.uniform(-0.08, 0.08), x_m + 0.55
            boxes += [box(x_m - 0.15, x_m, 2.1, *y) for y in ((-4, middle_m - 0.4), (middle_m + 0.4, 4))]
        elif part == "ramp":
            boxes += hill(x_m, rng.uniform(5, 15), 1.2, 0.6)
            x_m += 3.0
        else:
            most_m = checked_climbs(Bundle.load(POLICIES[seed % 3])).stair_m
            rise_m, tread_m, half_m = rng.uniform((0.7 * most_m, 0.26, 0.55), (most_m, 0.32, 1.5))
            start_m, x_m = x_m, x_m + 1.1 + 8 * tread_m
            if way:  # Between walls.
                boxes += [box(start_m, x_m, 3, y, y + 0.1) for y in (-half_m - 0.1, half_m)]
            boxes += [
                box(start_m + i * tread_m, x_m - i * tread_m, (i + 1) * rise_m, -half_m, half_m)
                for i in range(5)
            ]
        x_m += rng.uniform(0.5, 0.8)
    return Case(boxes, sensors, seed, (rng.uniform(0.5, 0.9), 0, 0), 30.0, goal_m=max(x_m, 10), patience_s=2)


def report_walks(name, walkers, least_share):
    through = sum(x.position_m[0] > x.case.goal_m for x in walkers)
    metres, seconds = sum(x.position_m[0] for x in walkers), sum(x.now_s - SETS_OFF_S for x in walkers)
    halts = sum(len(x.halts) for x in walkers)
    met = report(
        f"{name}: {through} of {len(walkers)} through, {halts} halts in {metres:.0f} m and {seconds:.0f} s",
        not halts and through >= least_share * len(walkers),
    )
    for x in (x for x in walkers if x.halts or x.position_m[0] <= x.case.goal_m):
        print(f"  seed {x.case.seed}: {'fell' if x.fell else 'ended'} at {x.position_m[0]:.2f} m; {x.halts}")
    return met


def false_halts(args, sensors):
    cases = [building(sensors, seed, way) for seed in args.seeds for way in range(2)]
    return report_walks(f"building, {sensors}", walk(cases), 1)


def open_floor(args, sensors):
    """How fast it gets on when it is asked for 1 m/s backwards, or for 0.5 m/s sideways."""
    for name, twist in (("backwards", (-1, 0, 0)), ("sideways", (0, 0.5, 0))):
        walkers = walk([Case([], sensors, seed, twist, 4 + SETS_OFF_S) for seed in args.seeds[:3]])
        speeds = ", ".join(f"{math.hypot(*x.position_m[:2]) / 4:.2f}" for x in walkers)
        print(f"{name}, {sensors}: {speeds} m/s, with {sum(len(x.halts) for x in walkers)} halts", flush=True)
    return True


def climbs(args, sensors):
    """The courses and starts of `go2 score`, and its nine in ten, at the heights on perceptive's card."""
    met = True
    for course, size_m in ((staircase, 0.2), (platform, 0.3)):
        cases = []
        for seed in args.seeds:
            start_m, vx, degrees = np.random.default_rng([seed, 7]).uniform((0.9, 0.45, -8), (1.3, 0.7, 8))
            boxes = list(course(start_m, size_m))
            end_m = boxes[0].corners_m()[:, 0].max() + 0.4
            cases.append(
                Case(boxes, sensors, seed, (vx, 0, 0), 24, degrees, end_m, policy="perceptive", patience_s=2)
            )
        met &= report_walks(f"{course.__name__} of {size_m} m, {sensors}", walk(cases), 0.9)
    return met


def room(sensors, seed):
    """Each note is a scan's beams that are clear through a wall, its false hits, and its true ones."""
    away_m = np.random.default_rng([seed, 8]).uniform(1.0, 3.4, (2, 2))
    low_m, high_m = (0.4, 0) - away_m[0], (0.4, 0) + away_m[1]
    (x0, y0), (x1, y1) = low_m, high_m
    walls = [box(x, x + 0.1, 2.5) for x in (x0 - 0.1, x1)] + [
        box(-4, 4, 2.5, y, y + 0.1) for y in (y0 - 0.1, y1)
    ]

    def judge(walker):
        rad = rpy_from_quat(walker.quat_wxyz)[2] + laser_scan.FIRST_RAD + laser_scan.STEP_RAD * np.arange(360)
        rays, ranges_m = np.column_stack([np.cos(rad), np.sin(rad)]), walker.ranges_m()
        hit = np.isfinite(ranges_m)
        ends_m = walker.position_m[:2] + ranges_m[hit, None] * rays[hit]
        inside_m = np.minimum(ends_m - low_m, high_m - ends_m).min(1)
        return np.isinf(ranges_m).sum() + (inside_m < -0.15).sum(), (inside_m > 0.15).sum(), hit.sum()

    return Case(walls, sensors, seed, (0.25, 0, 0.6), 3.0, each=judge)


def rooms(args, sensors):
    notes = np.concatenate([x.case.notes for x in walk([room(sensors, seed) for seed in args.seeds])])
    (clear, false, true), scans = notes.sum(0), len(notes)
    return report(
        f"room, {sensors}: {clear} beams clear and {false} false hits in {scans} scans",
        not clear and false < scans / 10 and true > 50 * scans,
    )


def ramps(args, sensors):
    def hits(walker):
        """But for those on the ramp's sides, 4 m away."""
        around_m = laser_scan.hits_m(walker.ranges_m(), rpy_from_quat(walker.quat_wxyz)[2])
        return (abs(around_m[:, 1] + walker.position_m[1]) < 3.8).sum()

    cases = [
        Case(hill(1.0, degrees), sensors, seed, (0.9, 0, 0), 10.0, goal_m=4.2, each=hits)
        for seed, degrees in zip(args.seeds, np.linspace(5, 15, len(args.seeds)))
    ]
    notes = np.concatenate([x.case.notes for x in walk(cases)])
    return report(f"ramps, {sensors}: {notes.sum()} hits in {len(notes)} scans", not notes.sum())


def taken_box(sensors, seed):
    """It goes at 1.5 s. Each note is the time, and how many cells of its place are high."""
    x_m, y_m, top_m = np.random.default_rng([seed, 9]).uniform((0.6, -0.6, 0.15), (1.0, 0.2, 0.9))

    def high(walker):
        if walker.now_s > 1.5:
            walker.world.engine.bind("mocap_pos")[walker.row, 1, 2] = -9
        corner_m = np.add((x_m, y_m), (walker.pose.position_m - walker.position_m)[:2])
        places_m = corner_m + np.mgrid[-0.1:0.5:0.03, -0.1:0.5:0.03].T
        floor_m = walker.pose.footholds_m()[:, 2].mean()
        return walker.now_s - 1.5, (walker.mapper.view.height_m(places_m) > floor_m + 0.08).sum()

    return Case([box(x_m, x_m + 0.4, top_m, y_m, y_m + 0.4)], sensors, seed, (0, 0, 0), 4.0, each=high)


def taken_boxes(args, sensors):
    walkers = walk([taken_box(sensors, seed) for seed in args.seeds])
    last_s = [max((after_s for after_s, cells in x.case.notes if cells), default=-9) for x in walkers]
    return report(
        f"box, {sensors}: last in the map {min(last_s):.1f} to {max(last_s):.1f} s after it went",
        -0.1 < min(last_s) <= max(last_s) < 2,
    )


AHEAD = [((vx, 0, 0), degrees) for vx in (0.5, 1.0) for degrees in (0, 45)]
ROWS = {
    "drops": partial(hazards, ["drop"], AHEAD),
    "walls": partial(hazards, ["wall", "block"], AHEAD),
    "building": false_halts,
    "room": rooms,
    "ramps": ramps,
    "box": taken_boxes,
    "backwards": partial(hazards, ["drop", "wall"], [((-1, 0, 0), 180), ((0, 0.5, 0), -90)]),
    "speeds": open_floor,
    "others": partial(hazards, ["trench", "post", "bench"], [((1, 0, 0), 0)]),
    "glancing": partial(hazards, ["drop", "wall"], [((1, 0, 0), 75)]),
    "climbs": climbs,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--count", type=int, default=10, help="of seeds")
    parser.add_argument("--sensors", nargs="+", default=BUILT_IN, help="L1, L2, mid360, d435i, or L1+d435i")
    parser.add_argument("--ignore-obstacles", action="store_true")
    given = parser.parse_args()
    given.seeds = range(given.first_seed, given.first_seed + given.count)
    met = [ROWS[name](given, sensors) for name in given.rows for sensors in given.sensors]
    sys.exit(not all(met))

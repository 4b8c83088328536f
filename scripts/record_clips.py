"""Records the shipped gaits from a policy in simulation: python scripts/record_clips.py [BUNDLE]."""

from __future__ import annotations

import sys
from dataclasses import replace

import mujoco
import numpy as np

from go2_policy import Command, Controller, RobotState
from go2_policy.motion.checks import check_clip
from go2_policy.motion.clip import Clip, Prop
from go2_policy.motion.files import save_clip
from go2_policy.resources import shipped
from go2_policy.robot.joints import STAND_POSE_RAD, TORQUE_LIMIT_NM
from go2_policy.robot.rotations import body_to_world, rpy_from_quat, world_to_body
from go2_sim_bridge.physics.model import add_robot, new_world

STEP_S, SETTLE_S, STOP_S, EASE_S = 0.002, 1.0, 1.0, 0.25
BOX_M, BOX_KG, BOX_AHEAD_M = np.array([0.3, 0.4, 0.4]), 1.0, 0.75

# Each clip is stretches of so many seconds. A stretch keeps the commands that it does not change.
GAITS: dict[str, list[tuple[float, dict]]] = {
    "walk": [
        (2.5, {"vx": 0.45, "frequency": 1.7, "body_height": 0.06}),
        (2.5, {"vx": 0.7, "yaw_rate": 0.4, "frequency": 1.9}),
        (2.5, {"vx": 0.9, "yaw_rate": -0.3, "frequency": 2.1, "body_height": -0.08}),
    ],
    "trot": [
        (2, {"vx": 0.9, "frequency": 2.2}),
        (2, {"vx": 1.2, "frequency": 2.6, "body_height": -0.1}),
        (2, {"vx": 1.5, "frequency": 3.0, "body_height": 0.04}),
    ],
    "back": [
        (2, {"vx": -0.5, "frequency": 2.0, "body_height": 0.04}),
        (2, {"vx": -1.0, "frequency": 2.4, "body_height": -0.12}),
        (1.5, {"yaw_rate": 0.7}),
    ],
    "sidestep": [
        (2, {"vy": 0.5, "frequency": 2.0, "body_height": 0.05}),
        (1.5, {"vy": 0.6, "vx": 0.6, "body_height": -0.12}),
        (2, {"vy": -0.6, "vx": 0, "frequency": 2.3}),
    ],
    "turn": [
        (2, {"yaw_rate": 1.0, "frequency": 2.0, "body_height": 0.05}),
        (1.5, {"yaw_rate": 1.6, "body_height": -0.12}),
        (2, {"yaw_rate": -1.6, "pitch": 0.25}),
    ],
    "slalom": [
        (1.8, {"vx": 0.8, "yaw_rate": 1.0, "frequency": 2.2, "body_height": 0.04}),
        (1.8, {"yaw_rate": -1.0, "vy": -0.2}),
        (1.8, {"vx": 1.1, "vy": 0.2, "yaw_rate": 0.6, "frequency": 2.0, "body_height": -0.1}),
        (1.8, {"vx": 0.9, "vy": 0, "yaw_rate": -0.5, "frequency": 3.4}),
    ],
    "prowl": [
        (2, {"vx": 0.5, "body_height": -0.12, "frequency": 2.0}),
        (2, {"pitch": 0.3, "yaw_rate": 0.4, "body_height": -0.08}),
        (2, {"pitch": -0.3, "body_height": 0.0, "yaw_rate": 0}),
    ],
    "pace": [
        (2.5, {"gait": "pace", "vx": 0.8, "frequency": 2.3, "body_height": 0.04}),
        (2.5, {"vx": 1.1, "yaw_rate": 0.3, "body_height": -0.13}),
    ],
    "bound": [
        (2, {"gait": "bound", "vx": 0.9, "frequency": 2.6, "body_height": 0.04}),
        (2, {"vx": 1.2, "body_height": -0.08}),
    ],
    "pronk": [
        (2, {"gait": "pronk", "vx": 0.8, "frequency": 2.5, "body_height": 0.04}),
        (2, {"vx": 1.1, "body_height": -0.08}),
    ],
    "push_box": [
        (2, {"vx": 0.5, "frequency": 2.2, "body_height": 0.04}),
        (1.6, {"vx": 0.6, "body_height": -0.12}),
    ],
}


def world(box: bool) -> mujoco.MjModel:
    spec = new_world(STEP_S)
    add_robot(spec)
    if box:
        body = spec.worldbody.add_body(pos=[BOX_AHEAD_M, 0, BOX_M[2] / 2])
        body.add_freejoint()
        # Slippery, so that a push near its top slides it and does not tip it.
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, size=BOX_M / 2, mass=BOX_KG, priority=2, friction=[0.3, 0, 0]
        )
    return spec.compile()


def behind_box(qpos: np.ndarray) -> dict[str, float]:
    """Commands that keep the nose where its push turns the box straight again."""
    nose_m = qpos[:3] + body_to_world(qpos[3:7], np.array([0.33, 0.0, 0.0]))
    left_m = world_to_body(qpos[22:26], nose_m - qpos[19:22])[1]
    heading_rad, box_rad = rpy_from_quat(np.array([qpos[3:7], qpos[22:26]]))[:, 2]
    return {"vy": float(np.clip(8 * (0.5 * box_rad - left_m), -0.5, 0.5)), "yaw_rate": -2 * heading_rad}


def record(name: str, controller: Controller) -> Clip:
    model = world(box=name == "push_box")
    data = mujoco.MjData(model)
    data.qpos[2], data.qpos[7:19] = 0.34, STAND_POSE_RAD
    controller.reset()
    still = {"vx": 0.0, "vy": 0.0, "yaw_rate": 0.0, "body_height": 0.0, "pitch": 0.0}
    wanted, eased, poses = dict(still), dict(still), []
    for seconds, change in [
        (SETTLE_S, {"gait": GAITS[name][0][1].get("gait")}),
        *GAITS[name],
        (STOP_S, still),
    ]:
        wanted.update(change)
        for _ in range(round(seconds / controller.dt)):
            eased = {
                key: value + (wanted[key] - value) * controller.dt / EASE_S for key, value in eased.items()
            }
            state = RobotState(data.qpos[3:7], data.qvel[3:6], data.qpos[7:19], data.qvel[6:18])
            stopped = change is still and max(map(abs, eased.values())) < 0.15
            command = {**wanted, **(still if stopped else eased)}
            if name == "push_box" and wanted["vx"]:
                command.update(behind_box(data.qpos))
            out = controller.step(state, Command(**command))
            for _ in range(round(controller.dt / STEP_S)):
                torque_nm = out.kp * (out.q - data.qpos[7:19]) - out.kd * data.qvel[6:18]
                data.ctrl[:] = torque_nm.clip(-TORQUE_LIMIT_NM, TORQUE_LIMIT_NM)
                mujoco.mj_step(model, data)
            poses.append(data.qpos.copy())
    rows = np.array(poses)[round((SETTLE_S - 0.2) / controller.dt) :]
    clip = Clip(name, controller.dt, rows[:, :3], rows[:, 3:7], rows[:, 7:19])
    if name == "push_box":
        clip = replace(clip, prop=Prop(BOX_M, BOX_KG, rows[:, 19:22], rows[:, 22:26]))
    return check_clip(clip.placed())


if __name__ == "__main__":
    policy = Controller.load(sys.argv[1] if len(sys.argv) > 1 else "default")
    for gait in GAITS:
        save_clip(record(gait, policy), shipped("config", "motions", f"{gait}.json"))

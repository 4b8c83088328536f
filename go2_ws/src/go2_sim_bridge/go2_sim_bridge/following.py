"""Lets a tracker follow one clip in the simulator's physics, through the `Controller` that the robot runs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from go2_policy.behaviours.motion_player import LOST_RAD
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import Controller
from go2_policy.bundle.hardware import Hardware
from go2_policy.errors import Go2Error
from go2_policy.motion.clip import LOOP_S, Clip
from go2_policy.pipeline.reference import reference_of
from go2_policy.robot.falls import fallen, trunk_height_m
from go2_policy.robot.joints import sdk_indices
from go2_policy.robot.rotations import body_to_world, gravity_in_body
from go2_policy.robot.state import RobotState
from go2_sim_bridge.physics.body import STEP_S, Body
from go2_sim_bridge.physics.drives import NOMINAL_DELAY_MS, Drives
from go2_sim_bridge.physics.scenes import build_model
from go2_sim_bridge.physics.world import World

_DELAY_DOUBT_MS = 6.0


class Followed(NamedTuple):
    """Errors cover the frames up to a fall.

    Attributes:
        mean_pose_rmse_rad: What `joint_rmse_rad` would be for a robot frozen in the clip's mean pose.
        root_velocity_rmse_m_s: In the world's frame, so that a wrong heading counts.
        lean_rad: The furthest that the trunk leaned away from the clip's.
    """

    clip: str
    seconds: float
    fell: bool
    joint_rmse_rad: float
    mean_pose_rmse_rad: float
    root_velocity_rmse_m_s: float
    lean_rad: float


def _start(body: Body, clip: Clip) -> None:
    first = clip.frames(0)
    body.position_m[:], body.quat_wxyz[:], body.q[:] = first[:3]
    body.world_vel[:] = body_to_world(first.quat_wxyz, first.lin_vel)
    body.ang_vel[:], body.dq[:] = first.ang_vel, first.dq


def follow(controller: Controller, clip: Clip, hardware: Hardware, engine: str = "mujoco") -> Followed:
    """From the clip's first frame, on a bare floor: a prop is left out."""
    clip = clip.repeated(LOOP_S).resampled(controller.dt).placed()
    spec = controller.bundle.spec
    world = World(build_model("flat", STEP_S, hardware.dynamics), robots=1, engine=engine)
    body, future = Body("flat", hardware.dynamics, world), spec.observation.future
    kp, kd = np.array([spec.kp, spec.kd])[:, np.argsort(sdk_indices(spec.joint_names))]
    drives = Drives(STEP_S, clip.q[:1], kp, kd, hardware)
    _start(body, clip)
    controller.reset()
    joint_errors, velocity_errors, steps, lean_rad = [], [], 0, 0.0
    for frame in range(1, len(clip)):
        state = RobotState(body.quat_wxyz, body.ang_vel, body.q, body.dq)
        out = controller.step(state, reference=reference_of(clip, frame - 1, future))
        while steps < round(frame * clip.dt / STEP_S):
            body.step(drives.torque(out.q, out.kp, body.q[None], body.dq[None])[0])
            steps += 1
        wanted = clip.frames(frame)
        joint_errors.append(body.q - wanted.q)
        velocity_errors.append(body.world_vel - body_to_world(wanted.quat_wxyz, wanted.lin_vel))
        down = gravity_in_body(np.array([body.quat_wxyz, wanted.quat_wxyz]))
        lean_rad = max(lean_rad, float(np.arccos(min(down[0] @ down[1], 1.0))))
        meant_m = trunk_height_m(wanted.quat_wxyz, wanted.q)
        fell = bool(fallen(body.quat_wxyz, body.q, meant_wxyz=wanted.quat_wxyz, meant_m=meant_m))
        if fell:
            break
    return Followed(
        clip=clip.name,
        seconds=round(frame * clip.dt, 6),
        fell=fell,
        joint_rmse_rad=float(np.sqrt(np.square(joint_errors).mean())),
        mean_pose_rmse_rad=float(np.sqrt(clip.q.var(0).mean())),
        root_velocity_rmse_m_s=float(np.sqrt(np.square(velocity_errors).sum(1).mean())),
        lean_rad=lean_rad,
    )


def rehearse(performance: Clip, tracker: Bundle, hardware: Hardware) -> None:
    """Raises Go2Error if the tracker loses a performance, with less delay than the robot's or more."""
    own_ms = NOMINAL_DELAY_MS if hardware.dynamics.delay_ms is None else hardware.dynamics.delay_ms
    for delay_ms in (max(own_ms - _DELAY_DOUBT_MS, 0.0), own_ms + _DELAY_DOUBT_MS):
        dynamics = hardware.dynamics.model_copy(update={"delay_ms": delay_ms})
        result = follow(Controller(tracker), performance, hardware.model_copy(update={"dynamics": dynamics}))
        if result.fell or result.lean_rad > LOST_RAD:
            leaned = f"leaned {result.lean_rad:.2f} rad away from it, and the limit is {LOST_RAD:g}"
            raise Go2Error(
                f"the tracker cannot follow {performance.name}: rehearsed in simulation, the robot "
                f"{f'fell after {result.seconds:.1f} s' if result.fell else leaned}. Choose a gentler part "
                "with `go2 motion convert`, or train a tracker on this clip"
            )

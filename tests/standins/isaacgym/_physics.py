"""One actor, as a MuJoCo simulation of its own that speaks in PhysX's terms."""

import copy

import mujoco
import numpy as np

EFFORT_MODE = 3


class Actor:
    def __init__(self, model, asset, ground, position):
        self.options, self.ground, self.start = asset.options, ground, position
        self.bodies, self.joints = slice(1, model.nbody), asset.joints
        self.shapes = np.flatnonzero(model.geom_bodyid)
        self.surfaces = [(1.0, 0.0)] * len(self.shapes)
        self.load(model)

    def load(self, model):
        """The model of the whole environment, which grows when a box joins it."""
        self.model, self.data = copy.copy(model), mujoco.MjData(model)
        self.set_surfaces(self.surfaces)
        self.set_joints(self.joints)
        self.restart()

    def restart(self):
        self.data.qpos[:19], self.data.qvel[:18] = self.model.qpos0[:19], 0.0
        self.data.qpos[:3], self.diverged = self.start, False

    def set_joints(self, joints):
        self.joints, model = joints.copy(), self.model
        model.dof_armature[6:18], model.dof_damping[6:18] = joints["armature"], joints["damping"]
        model.dof_frictionloss[6:18] = joints["friction"]
        self.effort = joints["effort"] * (joints["driveMode"] == EFFORT_MODE)
        self.top_speed = np.minimum(joints["velocity"], self.options.max_angular_velocity)
        self.update_constants()

    def set_surfaces(self, surfaces):
        """A contact has the mean of the shape's friction and the ground's; likewise its restitution."""
        self.surfaces = np.array(surfaces)
        friction, restitution = self.surfaces.T
        self.model.geom_friction[self.shapes, 0] = (friction + self.ground.dynamic_friction) / 2
        decay = -np.log(((restitution.clip(0, 1) + self.ground.restitution) / 2).clip(1e-9, 0.99))
        self.model.geom_solref[self.shapes, 1] = decay / np.hypot(np.pi, decay)

    def update_constants(self):
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))

    def _rotation(self):
        matrix = np.empty(9)
        mujoco.mju_quat2Mat(matrix, self.data.qpos[3:7])
        return matrix.reshape(3, 3)

    def _com_lag(self):
        """The centre of mass's velocity less the origin's, in the body frame."""
        cross = np.empty(3)
        mujoco.mju_cross(cross, self.data.qvel[3:6], self.model.body_ipos[1])
        return cross

    def get_root(self, row):
        """The origin's position; xyzw; the centre of mass's velocity and the spin, in the world frame."""
        qpos, qvel, rotation = self.data.qpos, self.data.qvel, self._rotation()
        row[:3], row[3:6], row[6] = qpos[:3], qpos[4:7], qpos[3]
        row[7:10], row[10:] = qvel[:3] + rotation @ self._com_lag(), rotation @ qvel[3:6]
        if self.diverged:
            row[:] = np.nan

    def set_root(self, row):
        qpos, qvel = self.data.qpos, self.data.qvel
        qpos[:3], qpos[4:7], qpos[3] = row[:3], row[3:6], row[6]
        qvel[3:6] = row[10:] @ self._rotation()
        qvel[:3] = row[7:10] - self._rotation() @ self._com_lag()
        self.diverged = False

    def step(self, torque, moments, params):
        model, data = self.model, self.data
        model.opt.timestep, model.opt.gravity = params.dt / params.substeps, params.gravity._tuple()
        data.qfrc_applied[6:18] = np.minimum(np.maximum(torque, -self.effort), self.effort)
        data.xfrc_applied[1:, 3:] = moments
        data.time = 1.0  # MuJoCo restarts a diverged simulation, from time zero.
        mujoco.mj_step(model, data, params.substeps)
        self.diverged |= data.time < 1.0
        data.qvel[:3] *= 1 - self.options.linear_damping * params.dt
        data.qvel[3:6] *= 1 - self.options.angular_damping * params.dt
        data.qvel[6:18] = np.minimum(np.maximum(data.qvel[6:18], -self.top_speed), self.top_speed)

    def contact_forces(self):
        mujoco.mj_rnePostConstraint(self.model, self.data)
        return self.data.cfrc_ext[1:, 3:]

    def paint(self, image, eye, target, fov_degrees):
        """Each shape as a white disc."""
        height, width, _ = image.shape
        ahead = (target - eye) / np.linalg.norm(target - eye)
        right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
        focal = width / 2 / np.tan(np.radians(fov_degrees) / 2)
        rows, columns = np.ogrid[-height // 2 : height // 2, -width // 2 : width // 2]
        for shape in self.shapes:
            x, y, depth = np.array([right, np.cross(ahead, right), ahead]) @ (
                self.data.geom_xpos[shape] - eye
            )
            if depth > 0:
                off_centre = np.hypot(columns * depth / focal - x, rows * depth / focal - y)
                image[off_centre < self.model.geom_size[shape, 0], :3] = 255


class Box:
    """A second or third actor, which lives in its robot's simulation."""

    def __init__(self, robot, asset, index):
        self.robot, self.asset, self.shape = robot, asset, robot.shapes[-1] + index
        self.surfaces = [(1.0, 0.0)]

    def set_surfaces(self, surfaces):
        """Against the ground, whatever it touches."""
        self.surfaces = surfaces
        self.robot.model.geom_friction[self.shape, 0] = (
            surfaces[0][0] + self.robot.ground.dynamic_friction
        ) / 2

    def _pose(self):
        data = self.robot.data
        fixed = self.asset.options.fix_base_link
        return (data.mocap_pos[0], data.mocap_quat[0]) if fixed else (data.qpos[19:22], data.qpos[22:])

    def get_root(self, row):
        position, wxyz = self._pose()
        row[:3], row[3:7], row[7:] = position, np.roll(wxyz, -1), 0.0
        if not self.asset.options.fix_base_link:
            row[7:10], qvel, spin = self.robot.data.qvel[18:21], self.robot.data.qvel, np.empty(3)
            mujoco.mju_rotVecQuat(spin, qvel[21:], wxyz)
            row[10:] = spin

    def set_root(self, row):
        position, wxyz = self._pose()
        position[:], wxyz[:] = row[:3], np.roll(row[3:7], 1)
        if not self.asset.options.fix_base_link:
            self.robot.data.qvel[18:21] = row[7:10]
            mujoco.mju_rotVecQuat(self.robot.data.qvel[21:], row[10:].astype(float), wxyz * (1, -1, -1, -1))

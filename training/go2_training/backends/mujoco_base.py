"""What the CPU and GPU MuJoCo backends share: the model, the layout of its state, and the camera."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.joints import LEGS
from go2_sim_bridge.physics.camera import Camera
from go2_training.backends.base import (
    CAMERA_OFFSET_M,
    NO_CAMERA,
    PICTURE_HEIGHT,
    PICTURE_WIDTH,
    Backend,
    Robots,
    WorldSpec,
)
from go2_training.backends.mujoco_model import build_model


class MujocoBase(Backend):
    """A subclass binds these tensors to its simulator's arrays, a row for each robot."""

    _qpos: Tensor
    _qvel: Tensor
    _sensors: Tensor

    def __init__(self, world: WorldSpec) -> None:
        super().__init__(world)
        self.model = build_model(world)
        self._trunk = self.model.body(BASE_LINK).id
        self._calves = [self.model.body(f"{leg}_calf").id for leg in LEGS]
        self._camera = (
            Camera(self.model, PICTURE_WIDTH, PICTURE_HEIGHT, CAMERA_OFFSET_M) if world.camera else None
        )

    def joints(self) -> tuple[Tensor, Tensor]:
        return _copy(self._qpos[:, 7:19]), _copy(self._qvel[:, 6:18])

    def _read(self, diverged: Tensor) -> Robots:
        qpos, qvel = _copy(self._qpos).masked_fill_(diverged[:, None], torch.nan), _copy(self._qvel)
        return Robots(qpos[:, :3], qpos[:, 3:7], qvel[:, :3], qvel[:, 3:6], qpos[:, 7:19], qvel[:, 6:18])

    def contact_forces(self) -> Tensor:
        return -self._sensors.float().view(self.world.count, -1, 3)

    def write(self, ids: Tensor, robots: Robots) -> None:
        self._qpos[ids, :19] = torch.cat([robots.position_m, robots.quat_wxyz, robots.q], 1).to(self._qpos)
        self._qvel[ids, :18] = torch.cat([robots.lin_vel_world, robots.gyro, robots.dq], 1).to(self._qvel)

    def render(self, robot: int) -> np.ndarray:
        if self._camera is None:
            raise Go2Error(NO_CAMERA)
        return self._camera.picture(self._qpos[robot].cpu().numpy())

    def close(self) -> None:
        if self._camera:
            self._camera.close()
            self._camera = None


def _copy(values: Tensor) -> Tensor:
    return values.to(torch.float32, copy=True)

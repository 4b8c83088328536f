"""MuJoCo Warp, on a GPU or (slowly) on the CPU."""

from __future__ import annotations

import copy
import gc

import mujoco
import mujoco_warp as mjw
import numpy as np
import torch
import warp as wp
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.backends.base import Robots, WorldSpec
from go2_training.backends.mujoco_base import MujocoBase
from go2_training.backends.mujoco_model import damping_ratio

_MASS_FIELDS = ("body_mass", "body_ipos", "body_subtreemass", "body_invweight0", "dof_invweight0")
_CONTACTS = 48  # Room for each robot, on average: all robots share one buffer.
_CONSTRAINTS = 256  # Room for each robot. A contact takes four.
_CONVEX_PAIRS = 16  # Room for each robot, for each kind of pair. Each takes 5 kB of scratch memory.
_OUT_OF_ROOM = int(
    mjw.OverflowType.NEFC
    | mjw.OverflowType.NJMAX_NNZ
    | mjw.OverflowType.BROADPHASE
    | mjw.OverflowType.NARROWPHASE
    | mjw.OverflowType.CCD
)
_DIVERGED = 1e6
_PARKING_HEIGHT_M = 100.0


class WarpBackend(MujocoBase):
    """Warp's stream and torch's default stream wait for one another, so they can share arrays freely."""

    def __init__(self, world: WorldSpec) -> None:
        wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)
        wp.init()
        if torch.device(world.device).type != "cpu" and not (
            wp.is_cuda_available() and torch.cuda.is_available()
        ):
            raise Go2Error(f"Warp and torch cannot both use {world.device}: check the driver, or use the cpu")
        super().__init__(world)
        self._warp_device = wp.device_from_torch(self.device)
        self.model.opt.disableflags &= np.bitwise_or.reduce(mjw.DisableBit)
        # Warp finds one contact between a height field and a shape either way, but warns unless told so.
        self.model.opt.disableflags |= mjw.DisableBit.MULTICCD
        batched = dict.fromkeys(("geom_friction", "geom_solref", *_MASS_FIELDS), world.count)
        with wp.ScopedDevice(self._warp_device):
            self._model = mjw.put_model(self.model, batched)
            self._data = mjw.make_data(
                self.model, world.count, nconmax=_CONTACTS, nccdmax=_CONVEX_PAIRS, njmax=_CONSTRAINTS
            )
        # The solver is cut short on purpose, as on the CPU.
        self._model.opt.warn_overflow &= ~(mjw.OverflowType.ITERATIONS | mjw.OverflowType.LS_ITERATIONS)
        (
            self._qpos,
            self._qvel,
            self._ctrl,
            self._sensors,
            self._warm_start,
            self._moments_nm,
            self._overflow,
        ) = (
            wp.to_torch(getattr(self._data, name))
            for name in ("qpos", "qvel", "ctrl", "sensordata", "qacc_warmstart", "xfrc_applied", "overflow")
        )
        self._calf_ids = torch.tensor(self._calves, device=self.device)
        self._diverged = torch.zeros(world.count, dtype=torch.bool, device=self.device)
        self._parked = self._qpos[0].clone()
        self._parked[2] = _PARKING_HEIGHT_M
        self._graph: wp.Graph | None = None

    def step(self, torque_nm: Tensor) -> None:
        self._park_diverged()
        self._ctrl.copy_(torque_nm)
        with wp.ScopedDevice(self._warp_device):
            if self._graph:
                wp.capture_launch(self._graph)
                return
            mjw.step(self._model, self._data)
            # That step has loaded the kernels. Capturing records the next one without running it.
            if self._warp_device.is_cuda and wp.is_mempool_enabled(self._warp_device):
                self._model.opt.graph_conditional = wp.is_conditional_graph_supported()
                self._graph = self._capture()

    def _capture(self) -> wp.Graph:
        """Without the garbage collector: freeing an old array in mid-capture would spoil the graph."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            with wp.ScopedCapture() as capture:
                mjw.step(self._model, self._data)
        finally:
            if collecting:
                gc.enable()
        return capture.graph

    def _park_diverged(self) -> None:
        """A robot at NaN seems to touch everything, and would crowd out the other robots' contacts."""
        self._diverged |= ~(torch.cat([self._qpos, self._qvel], 1).abs().amax(1) < _DIVERGED)
        diverged = self._diverged[:, None]
        self._qpos.copy_(torch.where(diverged, self._parked, self._qpos))
        self._qvel.masked_fill_(diverged, 0.0)
        self._warm_start.masked_fill_(diverged, 0.0)

    def set_foot_moments(self, moments_nm: Tensor) -> None:
        self._moments_nm[..., 3:].index_copy_(1, self._calf_ids, moments_nm)

    def read(self) -> Robots:
        """A robot whose contacts found no room has not been simulated, and counts as diverged."""
        return self._read(self._diverged | (self._overflow & _OUT_OF_ROOM).bool())

    def write(self, ids: Tensor, robots: Robots) -> None:
        super().write(ids, robots)
        for values in (self._diverged, self._warm_start, self._overflow):
            values.index_fill_(0, ids, 0)

    def set_bodies(
        self, ids: Tensor, friction: Tensor, restitution: Tensor, payload_kg: Tensor, com_offset_m: Tensor
    ) -> None:
        wp.to_torch(self._model.geom_friction)[ids, :, 0] = friction
        wp.to_torch(self._model.geom_solref)[ids, :, 1] = damping_ratio(restitution)
        # What follows from the masses is worked out on the CPU: Warp could only redo every robot.
        model, data, trunk = copy.copy(self.model), mujoco.MjData(self.model), self._trunk
        values = {name: np.empty((len(ids), *getattr(model, name).shape)) for name in _MASS_FIELDS}
        for row, (payload, offset) in enumerate(zip(payload_kg[:, 0].tolist(), com_offset_m.tolist())):
            model.body_mass[trunk] = self.model.body_mass[trunk] + payload
            model.body_ipos[trunk] = self.model.body_ipos[trunk] + offset
            mujoco.mj_setConst(model, data)
            for name, rows in values.items():
                rows[row] = getattr(model, name)
        for name, rows in values.items():
            wp.to_torch(getattr(self._model, name))[ids] = torch.from_numpy(rows).to(self._qpos)

    def set_gravity(self, gravity_m_s2: Tensor) -> None:
        wp.to_torch(self._model.opt.gravity)[:] = gravity_m_s2

"""The choices made for one run of the controller."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import require_checked
from go2_policy.control.limits import Limits
from go2_policy.errors import Go2Error, known
from go2_policy.lidar.map_client import check_reach
from go2_policy.lidar.mapper import CALIBRATE
from go2_policy.pipeline.sources import map_readers
from go2_policy.robot.dynamics import Dynamics

TORQUE_MODES = ("motor_pd", "host_pd", "actuator_net")


@dataclass(frozen=True)
class Options:
    """The defaults are the cautious ones.

    Attributes:
        on_robot: Apply the rules for real hardware, which `allow_`, `require_` and `max_speed_m_s` relax.
        autostart: Take over, stand up and start the policy, once, as soon as a robot is heard.
        shadow: Run the policy on the robot's state, and write nothing.
        torque_mode: Who turns the policy's targets into torques; one of `TORQUE_MODES`.
        torque_net: The net's file, for the mode actuator_net.
        allow_host_torque: Permit a mode other than motor_pd.
        allow_unchecked: Permit a bundle that has not passed `go2 check`.
        require_remote: Walk only while Unitree's remote is on.
        require_onboard_guard: Walk only with a guard on the robot's side of this computer's cable.
        max_speed_m_s: In place of the limits' `robot_speed_m_s`. Given, it holds in simulation too.
        allow_jumps: Permit a clip that leaves the ground or moves abruptly.
        policies: Further walking bundles to load at the start, for `select_policy`.
        tracker: The bundle that follows clips.
        get_up_policy: The bundle that gets up after a fall, or `none`.
        dynamics: This robot's dynamics file. On the robot, a bundle must have passed `go2 check` under it.
        lidar: Feed the lidar's mapper from the start, even if no policy reads its map.
        lidar_mount: The file of its calibration.
        built_in_lidar: Whether that one feeds the map, or only other sensors do.
    """

    on_robot: bool = True
    autostart: bool = False
    shadow: bool = False
    torque_mode: str = "motor_pd"
    torque_net: str | Path | None = None
    allow_host_torque: bool = False
    allow_unchecked: bool = False
    require_remote: bool = True
    require_onboard_guard: bool = True
    max_speed_m_s: float | None = None
    allow_jumps: bool = False
    policies: tuple[str | Path, ...] = ()
    tracker: str | Path = "tracker"
    get_up_policy: str | Path = "get_up"
    dynamics: str | Path | None = None
    lidar: bool = False
    lidar_mount: str | Path | None = None
    built_in_lidar: bool = True

    def __post_init__(self) -> None:
        known("torque mode", self.torque_mode, TORQUE_MODES)
        if self.on_robot and self.torque_mode != "motor_pd" and not self.allow_host_torque:
            raise Go2Error(
                f"{self.torque_mode} closes the torque loop over the network, which can make a real leg "
                "oscillate: use motor_pd, or set allow_host_torque"
            )
        if (self.torque_mode == "actuator_net") != bool(self.torque_net):
            raise Go2Error("the torque mode actuator_net and a torque_net file go together: give both")
        if self.max_speed_m_s is not None and not 0 < self.max_speed_m_s < math.inf:
            raise Go2Error(f"the top speed is {self.max_speed_m_s}: give a positive number of m/s")

    def top_speeds(self, limits: Limits) -> tuple[float, float]:
        """Over the ground in m/s, and of turning in rad/s."""
        if self.on_robot:
            return self.max_speed_m_s or limits.robot_speed_m_s, limits.robot_yaw_rate_rad_s
        return self.max_speed_m_s or math.inf, math.inf

    def load_bundle(self, policy: str | Path, limits: Limits, gets_up: bool = False) -> Bundle:
        """The bundle, if this run may use it."""
        bundle = Bundle.load(policy)
        if (bundle.spec.behaviour == "get_up") != gets_up:
            other = (
                "does not get up: name one that does" if gets_up else "only gets up: give it as get_up_policy"
            )
            raise Go2Error(f"the policy {policy} {other}")
        limits.for_bundle(bundle.spec)
        check_reach(bundle.spec.sources)
        uncalibrated = self.on_robot and self.built_in_lidar and not (self.lidar_mount or self.shadow)
        if map_readers(bundle.spec.sources) and uncalibrated:
            raise Go2Error(f"the policy {policy} needs a calibrated lidar: {CALIBRATE}")
        self.check_warnings(bundle, limits)
        return bundle

    def check_warnings(self, bundle: Bundle, limits: Limits) -> tuple[str, ...]:
        """What `go2 check` warned of, where this run needs its verdict. Raises BundleError for no pass."""
        if self.allow_unchecked or self.shadow or not (self.on_robot or self._rolls_a_load(bundle)):
            return ()
        dynamics = Dynamics.read(self.dynamics) if self.dynamics else None
        return require_checked(bundle, limits.for_bundle(bundle.spec), dynamics).reasons

    def _rolls_a_load(self, bundle: Bundle) -> bool:
        """Getting up with a load takes a pass in simulation too, as it would on the real robot."""
        if bundle.spec.behaviour != "get_up":
            return False
        dynamics = Hardware().with_files(self.dynamics, None).dynamics
        return bool(dynamics.payloads or (dynamics.payload_kg or 0) > 0)

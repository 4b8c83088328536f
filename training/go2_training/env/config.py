"""Every setting of the environment. The presets in config/train give values to them."""

from __future__ import annotations

import math
from typing import Any, Dict, Literal, Optional, Tuple, Union

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    Tag,
    field_validator,
    model_validator,
)
from typing_extensions import Annotated

from go2_policy.bundle.hardware import Hardware
from go2_policy.errors import known
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.pipeline.commands import COMMANDS, GAITS, CommandSpec
from go2_policy.pipeline.sources import SOURCES, map_readers, scan_grid
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import TERMS
from go2_policy.robot.dynamics import Dynamics
from go2_policy.schema import Range, Schema, Share
from go2_training.env.terrain import TerrainConfig

MAX_ROBOTS = 65536
MAX_BINS = 4096


def steps_in(duration_s: float, dt_s: float) -> int:
    """The nearest whole number of steps. Truncating would make 0.58 s into 28 steps of 0.02 s."""
    return max(1, round(duration_s / dt_s))


class Axis(Schema):
    """A command whose range the curriculum widens, up to `limit`. Success opens the bins within `reach`."""

    limit: Range
    bins: Annotated[int, Field(ge=1)]
    reach: NonNegativeFloat


class CommandConfig(Schema):
    """How commands are drawn. Their starting ranges and defaults are in `policy.commands`.

    Attributes:
        gait_mode: "gaitwise" draws a gait from `gait_shares`, with a curriculum for each; "balanced" does
            so with one for all; "exclusive" keeps one of phase, offset and bound; "free" keeps all three.
        binary_phases: Round phase, offset and bound to 0 or 0.5.
        zero_below_m_s: A slower command becomes zero.
        standing_share: Commands that are to stand still.
        zero_axis_share: Chance that each of vx, vy and yaw rate is zero, as on a joystick.
        small_share: Commands whose velocity is scaled down to a creep, as a navigation stack's near its goal.
        default_share: Chance that each other command is at its default.
        all_default_share: Commands that give only a velocity and a gait, as most drivers' do.
        margin: A twist is cut to this many times what `policy.commands.together` accepts. None cuts none.
        thresholds: The mean that each of these reward terms (for a cost, one minus it) must pass over an
            interval, for its bin to count as a success.
        growth: What a success adds to a bin's weight.
    """

    interval_s: PositiveFloat = 10.0
    gait_mode: Literal["gaitwise", "balanced", "exclusive", "free"] = "gaitwise"
    gait_shares: Dict[str, NonNegativeFloat] = dict.fromkeys(GAITS, 1.0)
    binary_phases: bool = True
    zero_below_m_s: NonNegativeFloat = 0.0
    standing_share: Share = 0.0
    zero_axis_share: Share = 0.0
    small_share: Share = 0.0
    default_share: Share = 0.0
    all_default_share: Share = 0.0
    margin: Optional[Annotated[float, Field(ge=1)]] = None
    curriculum: Dict[str, Axis] = {}
    thresholds: Dict[str, float] = {}
    growth: Share = 0.2

    @field_validator("gait_shares")
    @classmethod
    def _some_gait(cls, shares: dict) -> dict:
        kept = {name: share for name, share in shares.items() if known("gait", name, GAITS) and share}
        if not kept:
            raise ValueError("give at least one gait a share")
        return shares

    @field_validator("curriculum")
    @classmethod
    def _small_grid(cls, axes: dict) -> dict:
        for name in axes:
            COMMANDS.find(name)
        if math.prod(axis.bins for axis in axes.values()) > MAX_BINS:
            raise ValueError(f"the grid has more than {MAX_BINS} bins")
        return axes


class RewardConfig(Schema):
    """A term with a positive weight is a gain, and one with a negative weight a cost.

    Attributes:
        weights: By term, for each second.
        eased: By term, the weight that applies instead where a robot cannot keep to its gait: on uneven
            tiles, for `eased_for_s` after a kick, and when asked for more than `eased_above_m_s`.
        eased_near_steps: On an uneven tile, ease only while the height scan is not level. A blind policy
            cannot tell its tile, so it takes what it learns between the steps to every floor.
        params: By term, the values of its own parameters.
        combine: "exponential" is gains × exp(costs / `sigma`); "positive" is their sum, floored at zero.
            Under those two a robot saves on a heavy cost by packing it into one step of each stride.
            "centered" is the plain "sum", but `go2 train` learns from how it differs from the robots' mean,
            taken apart for the eased ones. So it does not pay to stay where it is eased. But a fall ends
            a robot's costs, so `termination` must outweigh those of a stumble that it should catch.
        termination: Added after combining, on a fall; for each second, like the weights.
        ramped: Terms whose weights rise from a tenth over each robot's first `ramp_s` of simulated
            time, so that they do not stop it from trying to walk.
        tracking_sigma: Width of the tracking kernels, as a squared error.
        contact_smoothing: Width of the desired contacts' edges, in cycles.
        soft_limit: The central share of each joint's range that costs nothing.
        power_scale_w: `log_power` is about linear below this.
    """

    weights: Dict[str, float] = {}
    eased: Dict[str, float] = {}
    eased_for_s: NonNegativeFloat = 1.0
    eased_above_m_s: Optional[PositiveFloat] = None
    eased_near_steps: bool = False
    params: Dict[str, Dict[str, Any]] = {}
    combine: Literal["exponential", "positive", "sum", "centered"] = "exponential"
    sigma: PositiveFloat = 0.02
    termination: float = 0.0
    ramped: Tuple[str, ...] = ()
    ramp_s: NonNegativeFloat = 0.0
    tracking_sigma: PositiveFloat = 0.25
    force_sigma: PositiveFloat = 100.0
    foot_speed_sigma: PositiveFloat = 10.0
    contact_smoothing: PositiveFloat = 0.07
    body_height_m: PositiveFloat = 0.30
    soft_limit: Share = 0.9
    max_foot_force_n: PositiveFloat = 100.0
    power_scale_w: PositiveFloat = 30.0


class MotorConfig(Schema):
    """`curve` limits torque by speed, as the real motor does. With a `net`, it stands in for the PD law."""

    curve: bool = True
    net: Optional[ActuatorNetSpec] = None


class JointRanges(Schema):
    """A range for each kind of joint, within which every joint is drawn by itself."""

    hip: Range
    thigh: Range
    calf: Range


_ForJoints = Annotated[
    Union[Annotated[Range, Tag("range")], Annotated[JointRanges, Tag("kinds")]],
    Discriminator(lambda value: "kinds" if isinstance(value, (dict, JointRanges)) else "range"),
]


class RandomizationConfig(Schema):
    """Uniform ranges. The motors' values are redrawn on reset and every `interval_s`.

    Attributes:
        ground_friction: If given, a contact has the mean of this and `friction`, as in PhysX.
        foot_torsion_m: The moment with which a foot resists twisting, for each newton on it; likewise
            `foot_rolling_m`. Both are redrawn with the motors' values.
        point_feet_share: Of those draws, the ones with neither moment, as in most engines but MuJoCo.
        redraw_bodies: Redraw friction, restitution, payload and centre of mass then too, not just once.
        motor_offset_rad: Error in each joint's zero; a positive one moves the joint further.
        joint_friction_nm: One range, with one draw for all joints, or `JointRanges`; so is `joint_damping`.
        gravity_m_s2: Added to each axis of gravity for all robots, for `gravity_share` of each interval.
        push_m_s: Largest change of the trunk's velocity along x and y. Zero turns off kicks too.
        kick_share: Of the pushes on level ground, those whose size is in `kick_m_s` instead.
        push_ramp_s: Pushes and kicks grow from nothing over this much of each robot's simulated time.
        dynamics: What is known of the robot. Each value replaces its range, give or take `spread` of it.
    """

    interval_s: PositiveFloat = 4.0
    friction: Range = (1.0, 1.0)
    ground_friction: Optional[Range] = None
    foot_torsion_m: Range = (0.0, 0.0)
    foot_rolling_m: Range = (0.0, 0.0)
    point_feet_share: Share = 0.0
    restitution: Range = (0.0, 0.0)
    payload_kg: Range = (0.0, 0.0)
    com_offset_m: Range = (0.0, 0.0)
    redraw_bodies: bool = False
    motor_strength: Range = (1.0, 1.0)
    motor_offset_rad: Range = (0.0, 0.0)
    kp_factor: Range = (1.0, 1.0)
    kd_factor: Range = (1.0, 1.0)
    joint_friction_nm: _ForJoints = (0.0, 0.0)
    joint_damping: _ForJoints = (0.0, 0.0)
    delay_ms: Range = (0.0, 0.0)
    gravity_m_s2: Range = (0.0, 0.0)
    gravity_interval_s: PositiveFloat = 8.0
    gravity_share: Share = 0.99
    push_m_s: NonNegativeFloat = 0.0
    kick_m_s: Range = (1.0, 3.0)
    kick_share: Share = 0.0
    push_ramp_s: NonNegativeFloat = 0.0
    push_interval_s: PositiveFloat = 15.0
    dynamics: Dynamics = Dynamics()
    spread: Share = 0.1

    @model_validator(mode="after")
    def _physical(self) -> RandomizationConfig:
        allowed = {
            "friction": (0.01, 10), "ground_friction": (0.01, 10), "restitution": (0, 1),
            "payload_kg": (-5, 30), "com_offset_m": (-0.5, 0.5), "motor_strength": (0, 2),
            "kp_factor": (0, 5), "kd_factor": (0, 5), "joint_friction_nm": (0, 5),
            "joint_damping": (0, 5), "delay_ms": (0, 200),
            "foot_torsion_m": (0, 0.05), "foot_rolling_m": (0, 0.03), "kick_m_s": (0, 10),
        }  # fmt: skip
        for name, (low, high) in allowed.items():
            value = getattr(self, name)
            for bounds in dict(value).values() if isinstance(value, JointRanges) else [value]:
                if bounds and not low <= bounds[0] <= bounds[1] <= high:
                    raise ValueError(f"{name} is {list(bounds)}, but must lie within [{low}, {high}]")
        return self


class MapErrorConfig(Schema):
    """How the height scan that the policy reads differs from the ground, as a lidar's map does.

    Each robot's own errors are drawn up to these sizes, and again whenever its motors' values are.

    Attributes:
        drift_m: The map has slid along x and y.
        floor_m: It is too high or too low.
        slope: It is tilted.
        delay_s: The scan is of where the robot was this long ago.
        blur_m: Each point reads the ground this far away, anew in each step.
        hole_share: Points that the lidar has not seen, and that are filled from up to `hole_m` away.
        blank_share: Robots that have no map, and read level ground under their feet.
    """

    drift_m: NonNegativeFloat = 0.0
    floor_m: NonNegativeFloat = 0.0
    slope: NonNegativeFloat = 0.0
    delay_s: NonNegativeFloat = 0.0
    blur_m: NonNegativeFloat = 0.0
    hole_share: Share = 0.0
    hole_m: NonNegativeFloat = 0.15
    blank_share: Share = 0.0


class EpisodeConfig(Schema):
    """An episode starts near the default pose, and ends when the trunk touches anything or sinks or tilts.

    Attributes:
        pose_factor: Multiplies each joint's default angle.
        start_speed: Largest initial velocity on each axis, m/s and rad/s.
        bootstrap_disturbances: `go2 train` treats a new command, new dynamics or a push like a time-out.
            No action caused them, so their cost is only noise in the advantages of the steps before.
    """

    length_s: PositiveFloat = 20.0
    start_height_m: PositiveFloat = 0.34
    pose_factor: Range = (0.5, 1.5)
    start_yaw_rad: NonNegativeFloat = math.pi
    start_speed: NonNegativeFloat = 0.5
    min_height_m: float = 0.05
    max_tilt_rad: Annotated[float, Field(gt=0, le=math.pi)] = math.pi
    bootstrap_disturbances: bool = False


class EnvConfig(Schema):
    """The task.

    Attributes:
        count: Robots in each process.
        substeps: Physics steps in each policy step.
        policy: Observations, actions and command ranges: what the bundle will hold.
        apply_trims: Whether the policy's trims also act in training. They hide a steady error from the
            rewards, so in a long run the network's own error grows until they have no room left.
        noise: Half-width of the uniform noise on each observation term, before scaling.
        privileged: What only the critic and estimator may know, each with the range that maps to [-1, 1].
        terminations: By term: true, false, or the values of its parameters. Others are as the task has them.
    """

    count: Annotated[int, Field(ge=1, le=MAX_ROBOTS)] = 512
    substeps: Annotated[int, Field(ge=1, le=50)] = 4
    self_collision: bool = False
    policy: PolicySpec
    apply_trims: bool = False
    noise: Dict[str, NonNegativeFloat] = {}
    privileged: Dict[str, Range] = {}
    commands: CommandConfig = CommandConfig()
    rewards: RewardConfig = RewardConfig()
    motors: MotorConfig = MotorConfig()
    randomization: RandomizationConfig = RandomizationConfig()
    episode: EpisodeConfig = EpisodeConfig()
    terminations: Dict[str, Union[bool, Dict[str, Any]]] = {}
    terrain: TerrainConfig = TerrainConfig()
    map_errors: Optional[MapErrorConfig] = None

    @model_validator(mode="after")
    def _has_a_map(self) -> EnvConfig:
        if self.map_errors and not map_readers(self.policy.sources):
            raise ValueError("map_errors has no effect: the policy reads no height_scan, nor another map")
        return self

    @model_validator(mode="before")
    @classmethod
    def _scan_geometry(cls, data: Any) -> Any:
        """A reader of the map that `policy.sources` does not describe has the terrain's grid."""
        try:
            policy, terrain = data["policy"], TerrainConfig.model_validate(data.get("terrain", {}))
            terms, sources = policy["observation"]["terms"], policy.get("sources", {})
            needed = {name for term in terms for name in TERMS[term["name"]].needs if name in SOURCES}
            scan = scan_grid(terrain.scan_points, terrain.scan_spacing_m)
            scans = {name: scan for name in sorted(needed - set(sources)) if SOURCES[name].map_points}
            return {**data, "policy": {**policy, "sources": {**sources, **scans}}} if scans else data
        except (KeyError, TypeError, ValueError):  # The fields' own checks say what is wrong.
            return data

    @model_validator(mode="before")
    @classmethod
    def _declared_ranges(cls, data: Any) -> Any:
        """An observed command that the config gives no range has the one that it was declared with."""
        try:
            policy = data["policy"]
            commands, terms = policy.get("commands", {}), policy["observation"]["terms"]
            seen = [name for term in terms if term["name"] == "commands" for name in term.get("fields") or ()]
            declared = {name: COMMANDS[name].range for name in seen if COMMANDS[name].range}
            ranges = {**declared, **commands.get("ranges", CommandSpec().ranges)}
            return {**data, "policy": {**policy, "commands": {**commands, "ranges": ranges}}}
        except (AttributeError, KeyError, TypeError):  # The fields' own checks say what is wrong.
            return data

    @property
    def hardware(self) -> Hardware:
        return Hardware(dynamics=self.randomization.dynamics, actuator_net=self.motors.net)

    @property
    def acting_policy(self) -> PolicySpec:
        if self.apply_trims:
            return self.policy
        return self.policy.model_copy(update={"commands": self.policy.commands.without_trims()})

    @property
    def physics_dt_s(self) -> float:
        return self.policy.dt / self.substeps

    def steps(self, duration_s: float) -> int:
        return steps_in(duration_s, self.policy.dt)

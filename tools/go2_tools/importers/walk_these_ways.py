"""A training run of Walk-These-Ways, or of Go2Py's copy of it."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Any, Dict, Optional

from pydantic import Field
from typing_extensions import Annotated

from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COMMAND_NAMES, GAITS, NEUTRAL
from go2_policy.pipeline.spec import MAX_AGE_STEPS
from go2_policy.schema import Range
from go2_tools.importers.accounting import Foreign
from go2_tools.importers.source import GYM_JOINTS, Import, oldest_first, require_go2

# Each command's key in `obs_scales`, and that of its range in `commands`.
_COMMANDS = {
    "vx": ("lin_vel", "lin_vel_x"),
    "vy": ("lin_vel", "lin_vel_y"),
    "yaw_rate": ("ang_vel", "ang_vel_yaw"),
    "body_height": ("body_height_cmd", "body_height_cmd"),
    "frequency": ("gait_freq_cmd", "gait_frequency_cmd_range"),
    "phase": ("gait_phase_cmd", "gait_phase_cmd_range"),
    "offset": ("gait_phase_cmd", "gait_offset_cmd_range"),
    "bound": ("gait_phase_cmd", "gait_bound_cmd_range"),
    "duty": ("gait_phase_cmd", "gait_duration_cmd_range"),
    "swing_height": ("footswing_height_cmd", "footswing_height_range"),
    "pitch": ("body_pitch_cmd", "body_pitch_range"),
    "roll": ("body_roll_cmd", "body_roll_range"),
    "stance_width": ("stance_width_cmd", "stance_width_range"),
    "stance_length": ("stance_length_cmd", "stance_length_range"),
    "aux": ("aux_reward_cmd", "aux_reward_coef_range"),
}
_AT_REST = {**NEUTRAL, "stance_width": 0.33}  # What its joystick sends when left alone.
_FEET = ("FL", "FR", "RL", "RR")


class _Env(Foreign):
    harmless = """num_.* priv.* env_spacing send_timeouts .*episode_length.* all_agents_share
        observe_gait_commands"""
    num_observation_history: Annotated[int, Field(ge=1, le=MAX_AGE_STEPS)]
    observe_command: bool = True
    observe_two_prev_actions: bool = False
    observe_timing_parameter: bool = False
    observe_clock_inputs: bool = False
    observe_vel: bool = False
    observe_only_ang_vel: bool = False
    observe_only_lin_vel: bool = False
    observe_yaw: bool = False
    observe_contact_states: bool = False


class _Control(Foreign):
    control_type: str
    stiffness: Dict[str, float]
    damping: Dict[str, float]
    action_scale: float
    hip_scale_reduction: float
    decimation: int


class _Commands(Foreign):
    harmless = ".*"  # How they are drawn.
    num_commands: Annotated[int, Field(ge=3, le=len(COMMAND_NAMES))]
    global_reference: bool = False
    pacing_offset: bool = False
    gaitwise_curricula: bool = False


class _Normalization(Foreign):
    harmless = ".*_range motion"  # Of what the critic alone sees.
    clip_observations: float
    clip_actions: float
    obs_scales: Dict[str, float] = {}


class _InitState(Foreign):
    harmless = "pos rot (lin|ang)_vel"
    default_joint_angles: Dict[str, float]


class _Sim(Foreign):
    harmless = ".*"
    dt: float


class _Asset(Foreign):
    harmless = ".*"
    file: str


class _Cfg(Foreign):
    harmless = "terrain domain_rand command_ranges"
    asset: _Asset
    env: _Env
    control: _Control
    commands: _Commands
    obs_scales: Optional[Dict[str, float]] = None
    normalization: _Normalization
    init_state: _InitState
    sim: _Sim


class _Ranges(Foreign):
    commands: Dict[str, Range]


def _terms(cfg: _Cfg) -> list[dict[str, Any]]:
    env, scales = cfg.env, cfg.obs_scales or cfg.normalization.obs_scales
    commands = COMMAND_NAMES[: cfg.commands.num_commands]
    lin_vel = {"name": "lin_vel", "scale": scales["lin_vel"]}
    ang_vel = {"name": "ang_vel", "scale": scales["ang_vel"]}
    command_scale = [scales[_COMMANDS[name][0]] for name in commands]
    switched: list[tuple[bool, dict[str, Any]]] = [
        (env.observe_only_lin_vel, lin_vel),
        (env.observe_only_ang_vel, ang_vel),
        (env.observe_vel, {**lin_vel, "name": "lin_vel_world"} if cfg.commands.global_reference else lin_vel),
        (env.observe_vel, ang_vel),
        (True, {"name": "gravity"}),
        (env.observe_command, {"name": "commands", "fields": commands, "scale": command_scale}),
        (True, {"name": "joint_pos", "scale": scales["dof_pos"]}),
        (True, {"name": "joint_vel", "scale": scales["dof_vel"]}),
        (True, {"name": "last_action"}),
        (env.observe_two_prev_actions, {"name": "second_last_action"}),
        (env.observe_timing_parameter, {"name": "cycle"}),
        (env.observe_clock_inputs, {"name": "clock", "fields": _FEET}),
        (env.observe_yaw, {"name": "yaw"}),
        (env.observe_contact_states, {"name": "foot_contact", "fields": _FEET}),
    ]
    return [term for observed, term in switched if observed]


def _gains(by_pattern: dict[str, float]) -> list[float]:
    """The last key that is part of a joint's name sets its gain."""
    return [[0.0, *(gain for key, gain in by_pattern.items() if key in joint)][-1] for joint in GYM_JOINTS]


def _spec(cfg: _Cfg, commands: dict[str, Any], path: Path) -> dict[str, Any]:
    control, clip = cfg.control, cfg.normalization.clip_actions
    given = {name: commands[_COMMANDS[name][1]] for name in COMMAND_NAMES[: cfg.commands.num_commands]}
    ranges = _Ranges.parse({"commands": given}, str(path)).commands
    rest = {name: min(max(_AT_REST[name], low), high) for name, (low, high) in list(ranges.items())[3:]}
    gaits = list(GAITS) if cfg.commands.gaitwise_curricula and "bound" in ranges else []
    return {
        "dt": cfg.sim.dt * control.decimation,
        "joint_names": GYM_JOINTS,
        "default_pose": [cfg.init_state.default_joint_angles[joint] for joint in GYM_JOINTS],
        "kp": _gains(control.stiffness),
        "kd": _gains(control.damping),
        "action_scale": [control.action_scale * factor for factor in (control.hip_scale_reduction, 1, 1) * 4],
        "action_clip": (-clip, clip),
        "observation": {
            "terms": _terms(cfg),
            "history": oldest_first(cfg.env.num_observation_history),
            "clip": cfg.normalization.clip_observations,
        },
        "gait": {"pacing_offset": cfg.commands.pacing_offset},
        "commands": {"ranges": ranges, "defaults": rest, "gaits": gaits},
    }


def read(path: Path, record: Any) -> Import:
    cfg = _Cfg.parse(record["Cfg"], f"{path}: Cfg")
    require_go2(PurePosixPath(cfg.asset.file).stem.split("_")[0], path)
    if cfg.control.control_type not in ("P", "actuator_net"):
        raise Go2Error(f"{path}: control_type is {cfg.control.control_type!r}; a bundle sends joint angles")
    try:
        spec = _spec(cfg, record["Cfg"]["commands"], path)
    except KeyError as error:
        raise Go2Error(f"{path}: Cfg lacks {error}") from None
    notes = [
        "speed ranges are those that the curriculum began with; the run does not record how far it got",
        "the gait clock is training's; the project's own deployment runs one step behind it",
    ]
    if cfg.control.control_type == "actuator_net":
        notes.append(
            "it was trained on an actuator net, and runs on the motors' PD law, as in its deployment"
        )
    folder = path.parent / "checkpoints"
    networks = folder / "body_latest.jit", folder / "adaptation_module_latest.jit"
    return Import("Walk-These-Ways", spec, *networks, notes=notes, unread=cfg.unread(path, "Cfg"))

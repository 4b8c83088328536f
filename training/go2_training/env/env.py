"""The batched environment: it only puts the parts in order."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.errors import Go2Error, known
from go2_policy.pipeline.pipeline import Pipeline
from go2_policy.pipeline.skills import SKILLS
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import ESTIMATED, MEASURED, TERMS, Sensors
from go2_policy.registry import PluginError, describe
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD
from go2_policy.robot.rotations import quat_from_rpy
from go2_training.backends import load_backend
from go2_training.backends.base import CONTACT_PARTS, Robots, WorldSpec, select_device
from go2_training.env.commands import Commands
from go2_training.env.config import EnvConfig
from go2_training.env.foot_friction import foot_moments
from go2_training.env.ground import Ground
from go2_training.env.map_errors import MapErrors
from go2_training.env.motors import Motors
from go2_training.env.privileged import PRIVILEGED_TERMS, Privileged
from go2_training.env.random import Random
from go2_training.env.randomization import Randomization
from go2_training.env.rewards import Rewards
from go2_training.env.sensors import acceleration, sense
from go2_training.env.state import State
from go2_training.env.statistics import Statistics
from go2_training.env.terminations import Terminations

_WILDEST_SPEED = 500.0  # m/s or rad/s: only a diverged simulation gets there.
_LONGEST_BEAT = 5  # Steps.
_LEVEL_M = 0.01


class Observation(NamedTuple):
    policy: Tensor
    privileged: Tensor


class Transition(NamedTuple):
    """A robot whose episode ended is already reset in `observation`, but not yet in `final`.

    `truncated` marks an end that is not the policy's doing: a time-out or a diverged simulation.
    """

    observation: Observation
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    final: Observation


def _rows(masks: Sequence[Tensor]) -> Sequence[Tensor]:
    """Where each mask is true. A GPU waits once for them all, where `nonzero` would wait for each."""
    stacked = torch.stack(list(masks))
    counts = stacked.sum(1).tolist()
    ranks = torch.arange(1, sum(counts) + 1, device=stacked.device)
    return (torch.searchsorted(stacked.flatten().cumsum(0), ranks) % stacked.shape[1]).split(counts)


class Go2Env:
    """`config.count` robots. `state`, `sensors` and `observation` are those of the last reset or step."""

    supplied: tuple[str, ...] = (*ESTIMATED, *MEASURED)
    """The optional sensors that its states have."""
    reward_terms: Mapping[str, Callable] = {}
    """The task's own, beside the registered ones."""
    terminations: tuple[str, ...] = ("trunk_contact", "low_trunk", "tilt")
    """Those that apply unless the config turns them off."""
    privileged_terms = PRIVILEGED_TERMS

    def __init__(
        self,
        config: EnvConfig,
        backend: str = "mujoco",
        seed: int = 0,
        device: str = "cpu",
        threads: int = 0,
        camera: bool = False,
    ) -> None:
        self.config, self.count, self.device = config, config.count, select_device(device)
        self.random = Random(seed, self.device)
        self.rewards = Rewards(config.rewards, config.policy.dt, self.device, self.reward_terms)
        self.ground = Ground(config.terrain, self.count, self.random)
        self.commands = Commands(config, self.rewards.names, self.random, self.ground.uneven)
        self.map_errors = MapErrors(config.map_errors, self.count, self.random) if config.map_errors else None
        self.privileged = Privileged(
            config.privileged, len(self.ground.scan_points_m), self.device, self.privileged_terms
        )
        self.pipeline = Pipeline(config.acting_policy, self.commands.values)
        self.statistics = Statistics(self.rewards.names, self.device)
        self._noise = self._noise_levels()
        self._terminations = Terminations(config, self.terminations)
        self._needs, self._sources = config.policy.needs(), dict(config.policy.sources)
        # It costs a second read of the simulator in each step.
        self._senses_accel = "accel" in self._needs or self.rewards.from_plugins or bool(config.terminations)
        self._accel = torch.zeros(self.count, 3, device=self.device)
        for sensor in (sensor for sensor in self._needs if sensor not in (*self.supplied, *self._sources)):
            raise Go2Error(f"this task cannot supply observation term {self._needs[sensor]}: remove it")
        terrain, dt_s = self.ground.terrain, config.physics_dt_s
        world = WorldSpec(
            self.count,
            dt_s,
            terrain,
            config.self_collision,
            str(self.device),
            threads,
            camera,
            structure=config.randomization.dynamics.structure(),
        )
        self.backend = load_backend(backend)(self._world(world))
        self.randomization = Randomization(config, self.backend, self.random)
        self.motors = Motors(config, self.randomization.values, self.pipeline.kp, self.pipeline.kd)
        self.age = torch.zeros(self.count, dtype=torch.long, device=self.device)
        self.episode_steps = config.steps(config.episode.length_s)
        self._head_start, self._kicked_until = torch.zeros_like(self.age), torch.zeros_like(self.age)
        events = config.randomization
        intervals_s = config.commands.interval_s, events.interval_s, events.push_interval_s
        self._intervals = [config.steps(s) for s in intervals_s[: 3 if events.push_m_s else 2]]
        self._beat, self._beat_began = 1, 0
        self._progress_m = torch.zeros(self.count, 2, device=self.device)  # Along the command, and asked.
        self._forces_n = torch.zeros(self.count, len(CONTACT_PARTS), 3, device=self.device)
        self._peak_m = torch.zeros(self.count, 4, device=self.device)
        self._steps = 0
        self._disturbed: Tensor | None = None
        self.was_eased: Tensor | None = None  # In the last step's reward.
        self._prepare()
        self.reset()

    def _world(self, world: WorldSpec) -> WorldSpec:
        """Where a subclass adds to the world."""
        return world

    def _prepare(self) -> None:
        """Where a subclass makes its own parts, before the first reset."""

    def _noise_levels(self) -> Tensor:
        """From the observation's own terms, so that it cannot miss one."""
        spec, noise = self.config.policy, self.config.noise
        for name in noise:
            known("observation term", name, TERMS)
        levels = [noise.get(term.name, 0.0) for term in spec.observation.terms for _ in spec.parts(term)]
        return like(levels, self.commands.values)

    def reset(self, seed: int | None = None, stagger: bool = False) -> Observation:
        """Restart every robot. `stagger` cuts first episodes short at random, so that they end apart."""
        if seed is not None:
            self.random.generator.manual_seed(seed)
        self._restart(torch.arange(self.count, device=self.device))
        self._beat, self._beat_began = self._common_beat() if stagger else 1, self._steps
        if stagger:
            beats = self.random.uniform((0, self.episode_steps // self._beat), self.count).long()
            self._head_start = self._beat * beats
        return self._settle()

    def _common_beat(self) -> int:
        """An event costs as much for one robot as for many, so staggered robots have theirs on a beat.

        It divides every interval, and takes less than a hundredth from the episode after a fall.
        """
        common = reduce(math.gcd, self._intervals, self.episode_steps)
        longest = min(_LONGEST_BEAT, max(1, self.episode_steps // 100))
        return max(steps for steps in range(1, longest + 1) if common % steps == 0)

    def place(self, ids: Tensor, robots: Robots) -> Observation:
        """Start new episodes for the robots `ids` (sorted), in the given state."""
        self._restart(ids, robots)
        return self._settle(only=ids)

    @torch.no_grad()
    def step(self, action: Tensor) -> Transition:
        """`action` is the policy's output, (N, 12)."""
        if action.shape != (self.count, 12):
            raise Go2Error(f"expected actions of shape ({self.count}, 12), found {tuple(action.shape)}")
        self.rewards.ramp(self._steps * self.config.policy.dt)
        self.randomization.update_gravity(self._steps)
        self.motors.command(self.pipeline.act(action.nan_to_num(), self.sensors, self.commands.values))
        if self.randomization.feet_resist:
            torsion_m, rolling_m = (self.randomization.values[f"foot_{k}_m"] for k in ("torsion", "rolling"))
            self.backend.set_foot_moments(foot_moments(self.state, torsion_m, rolling_m))
        for substep in range(self.config.substeps):
            if self._senses_accel and substep == self.config.substeps - 1:
                before = self.backend.read()
            self.backend.step(self.motors.torque(substep, *self.backend.joints()))
        self._steps += 1
        self.age = self.age + 1

        robots, self._forces_n = self.backend.read(), self.backend.contact_forces()
        diverged = self._mend(robots, action)
        if self._senses_accel:
            dt_s, offset = self.config.physics_dt_s, self.randomization.gravity_offset
            self._accel = acceleration(before, robots, dt_s, offset)
        self.state.previous = None
        state = self._state(robots, self.state)
        fell = self._fallen(state) & ~diverged
        clock = self.age + self._head_start
        truncated = diverged | (clock >= self.episode_steps) & ~fell
        terms = self.rewards.terms(state).masked_fill(diverged[:, None], 0.0)
        reward, self.was_eased = self.rewards.total(terms, fell, state.eased), state.eased
        self.commands.score(terms)
        self._peak_m = state.foot_peak_m
        if self.ground.tiled:
            self._note_progress(state)
        weights = self.rewards.weights_for(state.eased)
        self.statistics.add(state, terms, weights, reward, fell, truncated, diverged)

        ended, shift_m = fell | truncated, self.ground.teleport_m(robots.position_m)
        going = ~ended
        due = [going & (clock % interval == 0) for interval in self._intervals]
        leaving = [] if shift_m is None else [going & shift_m.any(1)]
        ids, commanded, redrawn, *moved = _rows([ended, *due, *leaving])
        final, disturbances = None, 0
        if self._disturbed is not None:
            self._disturbed, disturbances = (
                torch.stack(due).any(0),
                sum(map(len, (commanded, redrawn, *moved[:1]))),
            )
        if len(ids) or disturbances:
            final = self._observe(state, remember=False)[1]
        if len(ids):
            # A diverged simulation says nothing about the robot: it counts as one that was asked nothing.
            walked_m, asked_m = (self._progress_m * ~diverged[:, None])[ids].T
            self.ground.grade(ids, walked_m, asked_m, fell[ids])
            self._restart(ids)
        if len(commanded):
            self.commands.redraw(commanded)
        if len(redrawn):
            self._redraw(redrawn)
        if shift_m is not None and len(moved[-1]):
            robots.position_m[:, :2] += shift_m
            self.backend.write(moved[-1], robots.rows(moved[-1]))
        if self.config.randomization.push_m_s and len(moved[0]):
            self._push(moved[0], robots.rows(moved[0]))
        observation = self._settle(None if any(map(len, (ids, commanded, *moved))) else state)
        return Transition(observation, reward, fell, truncated, final or observation)

    def disturbed(self) -> Tensor:
        """The robots that the last step ended with a new command, new dynamics or a push.

        From the first call on, `final` shows them before it.
        """
        if self._disturbed is None:
            self._disturbed = self.age < 0
        return self._disturbed

    def trained_spec(self) -> PolicySpec:
        """The policy's spec, with the command ranges that the curriculum has reached."""
        return self.config.policy.model_copy(update={"commands": self.commands.trained()})

    def state_dict(self) -> dict[str, Any]:
        """How far the curricula have come. The robots themselves are not saved."""
        return {
            "steps": self._steps,
            "commands": self.commands.curriculum.weights,
            "levels": self.ground.levels,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        curriculum, levels = self.commands.curriculum, saved["levels"].to(self.device)
        if saved["commands"].shape != curriculum.weights.shape:
            raise Go2Error("the command curriculum has other gaits or bins than the saved one")
        self._steps, curriculum.weights = saved["steps"], saved["commands"].to(self.device)
        self.ground.levels[:] = levels[torch.arange(self.count, device=self.device) % len(levels)]

    def close(self) -> None:
        self.backend.close()

    def _mend(self, robots: Robots, action: Tensor) -> Tensor:
        """Give diverged robots their last sound state, so that no NaN reaches the batch."""
        speeds = torch.cat([robots.lin_vel_world, robots.gyro, robots.dq], 1).abs().amax(1)
        others = torch.cat(
            [robots.position_m, robots.quat_wxyz, robots.q, self._forces_n.flatten(1), action], 1
        )
        diverged = ~((speeds < _WILDEST_SPEED) & others.sum(1).isfinite())
        if diverged.any():
            for name, values in vars(robots).items():
                values.copy_(getattr(self.state.robots, name).where(diverged[:, None], values))
            self._forces_n.masked_fill_(diverged[:, None, None], 0.0)
            self.motors.motor_torque_nm.masked_fill_(diverged[:, None], 0.0)
        return diverged

    def _fallen(self, state: State) -> Tensor:
        return self._terminations(state)

    def _note_progress(self, state: State) -> None:
        asked = state.commands[:, :2]
        speed = asked.norm(dim=1)
        along = (state.lin_vel[:, :2] * asked).sum(1) / speed.clamp(min=1e-6)
        self._progress_m += torch.stack([along, speed], 1) * state.dt_s

    def _push(self, ids: Tensor, robots: Robots) -> None:
        config, settings, random = self.config, self.config.randomization, self.random
        change_m_s = random.around_zero(self._push_m_s()[ids], len(ids), 2)
        if settings.kick_share:
            kicked = random.chance(settings.kick_share, len(ids)) & ~self.ground.uneven[ids]
            angle = random.around_zero(math.pi, len(ids))
            size_m_s = self._push_share() * random.uniform(settings.kick_m_s, len(ids), 1)
            change_m_s = change_m_s.where(
                ~kicked[:, None], size_m_s * torch.stack([angle.cos(), angle.sin()], 1)
            )
            until = self._steps + round(config.rewards.eased_for_s / config.policy.dt)
            self._kicked_until[ids] = self._kicked_until[ids].masked_fill(kicked, until)
        robots.lin_vel_world[:, :2] += change_m_s
        self.backend.write(ids, robots)

    def _push_share(self) -> float:
        ramp_s, time_s = self.config.randomization.push_ramp_s, self._steps * self.config.policy.dt
        return time_s / ramp_s if time_s < ramp_s else 1.0

    def _push_m_s(self) -> Tensor:
        largest_m_s = self._push_share() * self.config.randomization.push_m_s
        return self.ground.limit(self.config.terrain.max_push_m_s).clamp(max=largest_m_s)

    @property
    def just_kicked(self) -> Tensor:
        """Which robots were kicked within `rewards.eased_for_s`."""
        return self._kicked_until > self._steps

    def _eased(self, state: State) -> Tensor | None:
        settings = self.config.rewards
        if not settings.eased:
            return None
        fast = self.commands.values[:, :2].norm(dim=1) > (settings.eased_above_m_s or math.inf)
        uneven = self.ground.uneven
        if settings.eased_near_steps:
            uneven = state.height_scan_m.amax(1) - state.height_scan_m.amin(1) > _LEVEL_M
        return uneven | fast | self.just_kicked

    def _redraw(self, ids: Tensor) -> None:
        self.randomization.redraw(ids)
        if self.map_errors:
            self.map_errors.redraw(ids)

    def _restart(self, ids: Tensor, robots: Robots | None = None) -> None:
        robots = robots or self._starting_state(ids)
        self.commands.redraw(ids)
        self._redraw(ids)
        self._kicked_until.index_fill_(0, ids, 0)
        self.backend.write(ids, robots)
        self.pipeline.reset(ids)
        self.motors.reset(ids, robots.q)
        self.age = self.age.index_fill(0, ids, 0)
        self._forces_n = self._forces_n.index_fill(0, ids, 0.0)
        self._peak_m = self._peak_m.index_fill(0, ids, 0.0)
        if self._senses_accel:
            at_rest = acceleration(robots, robots, 1.0, self.randomization.gravity_offset)
            self._accel = self._accel.index_copy(0, ids, at_rest)
        self._head_start.index_fill_(0, ids, (self._steps - self._beat_began) % self._beat)
        self._progress_m.index_fill_(0, ids, 0.0)

    def _starting_state(self, ids: Tensor) -> Robots:
        episode, random, count = self.config.episode, self.random, len(ids)
        position_m = self.ground.spawn(ids)
        position_m[:, 2] += episode.start_height_m
        rpy_rad = random.around_zero(like((0.0, 0.0, episode.start_yaw_rad), position_m), count, 3)
        q = self.pipeline.default_pose * random.uniform(episode.pose_factor, count, 12)
        q = q.clamp(like(Q_MIN_RAD, q), like(Q_MAX_RAD, q))
        lin_vel, gyro = random.around_zero(episode.start_speed, 2, count, 3)
        robots = Robots(position_m, quat_from_rpy(rpy_rad), lin_vel, gyro, q, torch.zeros_like(q))
        name = self.config.policy.behaviour or ""
        if name in SKILLS and (start := SKILLS[name].start):
            try:
                start(robots, random)
            except Exception as error:
                raise PluginError(f"the start of skill {name} fails: {describe(error)}") from None
        return robots

    def _state(self, robots: Robots, previous: State | None = None) -> State:
        pipeline, commands, targets = self.pipeline, self.commands.values, self.motors.targets
        state = State(
            robots=robots,
            forces_n=self._forces_n,
            torque_nm=self.motors.motor_torque_nm,
            commands=commands,
            gait=pipeline.gait(commands),
            contact_smoothing=self.config.rewards.contact_smoothing,
            down=self.randomization.down,
            ground=self.ground,
            age=self.age,
            actions=(pipeline.last_action, pipeline.second_last_action),
            targets=(targets[0], targets[1], targets[2]),
            default_pose=pipeline.default_pose,
            dt_s=self.config.policy.dt,
            previous=previous,
            strokes=self.motors.strokes,
            accel=self._accel if self._senses_accel else None,
            peak_before_m=self._peak_m,
            command_names=self.commands.names,
        )
        state.eased = self._eased(state)
        return state

    def _observe(self, state: State, remember: bool | Tensor) -> tuple[Sensors, Observation]:
        sensors = sense(state, self._needs, self._sources, self.map_errors)
        noise = (
            self.random.around_zero(self._noise, self.count, len(self._noise)) if self.config.noise else None
        )
        policy = self.pipeline.observe(sensors, state.commands, noise, remember, state.gait)
        return sensors, Observation(policy, self.privileged.observe(state, self.randomization))

    def _settle(self, state: State | None = None, only: Tensor | None = None) -> Observation:
        """Take the observation that the next action answers. With `only`, the other robots keep theirs."""
        self.state = state or self._state(self.backend.read())
        self.sensors, observation = self._observe(self.state, True if only is None else only)
        if only is not None:
            pairs = zip(self.observation, observation)
            observation = Observation(*(old.index_copy(0, only, new[only]) for old, new in pairs))
        self.observation: Observation = observation
        return observation

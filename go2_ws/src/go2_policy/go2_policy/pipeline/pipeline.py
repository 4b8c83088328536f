"""All that surrounds the network, for a batch of robots. Training and deployment both run this."""

from __future__ import annotations

import numpy as np

from go2_policy.arrays import Array, clip, columns, fill_rows, indices_like, like, namespace
from go2_policy.pipeline.gait import GaitState, advance_cycle, gait_state
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import TERMS, Frame, Sensors
from go2_policy.pipeline.torque import limit_target
from go2_policy.pipeline.trim import next_trim
from go2_policy.robot.joints import sdk_indices


class Pipeline:
    """Call `observe`, then `act`, once each control step.

    `template` is any array with a row for each robot; it sets the library, dtype and device.
    Sensors, gains and targets are in the SDK's order, and actions in the policy's.
    `history` holds the scaled readings, (N, lags, frame_size), newest first; a `fresh` row has none yet.
    """

    def __init__(self, spec: PolicySpec, template: Array) -> None:
        self.spec = spec
        self._xp = namespace(template)
        count, slots = len(template), spec.slots()
        self.observation_size, self._command_names = len(slots), spec.commands.names

        order = sdk_indices(spec.joint_names)
        self._to_policy = indices_like(order, template)
        self._to_sdk = indices_like(np.argsort(order), template)
        self._default_pose = like(spec.default_pose, template)
        self._action_scale = like(spec.action_scale, template)
        self.default_pose = self._default_pose[self._to_sdk]
        self.kp = like(spec.kp, template)[self._to_sdk]
        self.kd = like(spec.kd, template)[self._to_sdk]

        kept, rows, start = [], [], 0
        for term in spec.observation.terms:
            every, parts = spec.all_parts(term), spec.parts(term)
            kept += [start + every.index(part) for part in parts]
            start += len(every)
            low, high = term.clip or (-np.inf, np.inf)
            rows.append(np.broadcast_arrays(low, high, term.center, term.scale, np.empty(len(parts)))[:4])
        self._columns = indices_like(kept, template)
        low, high, center, scale = np.concatenate(rows, axis=1)
        self._center, self._scale = like(center, template), like(scale, template)
        # A term's own bounds and the observation's, as one pair on the scaled value.
        with np.errstate(invalid="ignore"):
            bounds = np.sort(np.nan_to_num((np.array([low, high]) - center) * scale), 0)
        self._low, self._high = like(bounds.clip(-spec.observation.clip, spec.observation.clip), template)
        self.terms = [TERMS[term.name].compute for term in spec.observation.terms]

        self.frame_size = len(kept)
        depth = max(slot.age for slot in slots) + 1
        self._gather = indices_like([slot.age * self.frame_size + slot.column for slot in slots], template)
        self.history = like(np.zeros((count, depth, self.frame_size)), template)
        self.fresh = like(np.ones(count), template) > 0
        self.cycle = like(np.zeros((count, 1)), template)
        self.last_action = like(np.zeros((count, 12)), template)
        self.second_last_action = like(np.zeros((count, 12)), template)
        trims = spec.commands.has_trims
        self._trim = like(np.zeros((count, len(self._command_names))), template) if trims else None
        lags_s = spec.commands.trim_lags_s if trims else None
        self._expected = like(np.zeros((count, 3)), template) if lags_s else None  # The twist, lagged.
        self._catching_up = lags_s and like(1 - np.exp(-spec.dt / np.array(lags_s)), template)
        self._target_clip = spec.target_clip and like(np.transpose(spec.target_clip), template)
        # The smoothed actions on their way to the motors, newest first.
        waiting = (
            1 + (spec.action_delay_steps or 0) if spec.action_delay_steps or spec.action_smoothing else 0
        )
        self._queue = [like(np.zeros((count, 12)), template) for _ in range(waiting)]

    def reset(self, rows: Array = slice(None)) -> None:
        """Forget these robots' past."""
        for memory in self.memory():
            fill_rows(memory, rows, memory is self.fresh)

    def memory(self) -> list[Array]:
        """The very arrays that carry anything from one step to the next."""
        kept = [
            self.history,
            self.fresh,
            self.cycle,
            self.last_action,
            self.second_last_action,
            *self._queue,
        ]
        return kept + [each for each in (self._trim, self._expected) if each is not None]

    def gait(self, commands: Array) -> GaitState:
        return gait_state(self.cycle, commands, self.spec.gait)

    def trimmed(self, commands: Array) -> Array:
        """As the network is given them."""
        return commands if self._trim is None else commands + self._trim

    def observe(
        self,
        sensors: Sensors,
        commands: Array,
        noise: Array | None = None,
        remember: bool | Array = True,
        gait: GaitState | None = None,
    ) -> Array:
        """The network's input. `noise`, (N, frame_size), is added to the terms before scaling.

        `remember` says whether this reading enters the history, or for which rows it does.
        `gait` saves working out `self.gait(commands)` again.
        """
        xp, spec = self._xp, self.spec.observation
        frame = Frame(
            sensors,
            self.trimmed(commands),
            gait or self.gait(commands),
            columns(sensors.q, self._to_policy) - self._default_pose,
            columns(sensors.dq, self._to_policy),
            self.last_action,
            self.second_last_action,
            self._to_policy,
            self._command_names,
        )
        if sensors.reference is not None:
            frame.reference_from_default = columns(sensors.reference, self._to_policy) - self._default_pose
        raw = columns(xp.concatenate([compute(frame) for compute in self.terms], -1), self._columns)
        scaled = ((raw if noise is None else raw + noise) - self._center) * self._scale
        now = clip(scaled, self._low, self._high)[:, None]
        history = xp.concatenate([now, self.history[:, :-1]], 1)
        if spec.fill == "first":  # A reset has left zeros to add to.
            history[:, 1:] += now * self.fresh[:, None, None]
        if remember is True:
            self.history, self.fresh[:] = history, False
        elif remember is not False:
            self.history[remember] = history[remember]
            fill_rows(self.fresh, remember, False)
        return columns(history.reshape(raw.shape[0], -1), self._gather)

    def act(self, action: Array, sensors: Sensors, commands: Array) -> Array:
        """Joint targets for the network's output, clipped as the safety gate clips. Advances the clock."""
        self.second_last_action, self.last_action = self.last_action, action.clip(*self.spec.action_clip)
        if self._queue:
            kept = self.spec.action_smoothing or 0.0
            self._queue = [kept * self._queue[0] + (1 - kept) * self.last_action, *self._queue[:-1]]
        if self._trim is not None:
            twist = commands[:, :3]
            if self._expected is not None:
                twist = self._expected = self._expected + self._catching_up * (twist - self._expected)
            self._trim = next_trim(self._trim, sensors, twist, self.gait(commands), self.spec)
        self.cycle = advance_cycle(self.cycle, commands, self.spec.dt)
        return limit_target(self.unclipped_target(sensors), sensors.q, sensors.dq, self.kp, self.kd)

    def unclipped_target(self, sensors: Sensors) -> Array:
        """The joint targets that the policy asks for, before the gate's clipping."""
        action = self._queue[-1] if self._queue else self.last_action
        origin = columns(sensors.q, self._to_policy) if self.spec.action_relative else self._default_pose
        target = origin + self._action_scale * action
        if self._target_clip is not None:
            target = clip(target, *self._target_clip)
        return columns(target, self._to_sdk)

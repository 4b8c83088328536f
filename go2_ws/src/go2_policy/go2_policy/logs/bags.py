"""Our own recordings and `ros2 bag`'s, as blocks."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterable, Iterator

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.logs import messages
from go2_policy.logs.blocks import BLOCK_ROWS, Block, Change, Samples, Step
from go2_policy.logs.containers import Raw
from go2_policy.logs.messages import BUNDLE, COMMAND, NOTE, STATE, STEP, TRANSITION, unpack_many
from go2_policy.wire.layout import LOW_CMD, LOW_STATE

_ANSWER_NS = 1_000_000  # Half a state period: a command belongs to the state nearest its time.
_SET_POINTS = {"q_des": "q", "dq_des": "dq", "kp": "kp", "kd": "kd", "tau_des": "tau"}
_OURS = {topic.name: topic for topic in (STEP, TRANSITION, BUNDLE, NOTE)}


class _Assembler:
    def __init__(self, notes: list[str], about: dict[str, str]) -> None:
        self._notes, self._about = notes, about
        self.states: list[Raw] = []
        self.commands: list[Raw] = []
        self._steps: list[Step] = []
        self._changes: list[Change] = []
        self._bundle: dict[str, Any] | None = None
        self.start_ns: int | None = None
        self._latest_ns = 0

    def add_ours(self, raw: Raw) -> None:
        topic = _OURS[raw.topic]
        fields = messages.decode(topic, raw.payload)
        time_s = 0.0 if self.start_ns is None else (raw.time_ns - self.start_ns) / 1e9
        if topic is BUNDLE:
            self._bundle = fields
        elif topic is TRANSITION:
            self._changes.append(Change(time_s, fields["after"], fields["reason"]))
        elif topic is NOTE:
            self._notes.append(f"at {time_s:.3f} s: {fields['data']}")
        elif self._bundle and self.states and self.states[-1].time_ns == raw.time_ns:
            self._steps.append(Step(len(self.states) - 1, fields, self._bundle))

    def block(self) -> Block:
        states = unpack_many(LOW_STATE, [raw.payload for raw in self.states])
        times_ns = np.maximum.accumulate([self._latest_ns, *(raw.time_ns for raw in self.states)])[1:]
        imu, motors = states["imu_state"], states["motor_state"][:, :12]
        readings = {"quat_wxyz": imu["quaternion"], "gyro": imu["gyroscope"], "accel": imu["accelerometer"]}
        readings.update({name: motors[name] for name in ("q", "dq", "tau_est")})
        readings.update(self._set_points(times_ns))
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN.
            columns = {name: values.astype(float) for name, values in readings.items()}
        samples = Samples((times_ns - self.start_ns) / 1e9, states["tick"] / 1e3, **columns)
        block = Block(samples, self._steps, self._changes, self._notes[:], self._about)
        self.states, self._steps, self._changes, self._latest_ns = [], [], [], times_ns[-1]
        self._notes.clear()
        return block

    def _set_points(self, times_ns: np.ndarray) -> dict[str, np.ndarray]:
        commands = sorted(self.commands, key=lambda raw: raw.time_ns)
        sent = np.searchsorted([raw.time_ns for raw in commands], times_ns + _ANSWER_NS)
        self.commands = commands[max(sent[-1] - 1, 0) :]
        motors = unpack_many(LOW_CMD, [raw.payload for raw in commands])["motor_cmd"][:, :12]
        motors = np.concatenate([np.zeros((1, 12), motors.dtype), motors])[sent]
        values = {name: np.where(motors["mode"] != 0, motors[key], 0) for name, key in _SET_POINTS.items()}
        # With no gain, the SDK's "no target" is a huge number.
        values["q_des"][values["kp"] == 0] = values["dq_des"][values["kd"] == 0] = 0
        return values


def assemble(path: Path, raws: Iterable[Raw], notes: list[str], about: dict[str, str]) -> Iterator[Block]:
    """`notes` and `about` are filled as `raws` is read."""
    assembler = _Assembler(notes, about)
    topics: dict[str, str] = {}
    try:
        for raw in raws:
            if raw.topic in _OURS and about:
                assembler.add_ours(raw)
            if raw.type not in (STATE.type, COMMAND.type) or "/lf/" in raw.topic:  # A slow copy.
                continue
            if topics.setdefault(raw.type, raw.topic) != raw.topic:
                raise Go2Error(f"{path} has both {topics[raw.type]} and {raw.topic}: keep one robot's topics")
            if raw.type == COMMAND.type:
                assembler.commands.append(raw)
                if len(assembler.commands) > 20 * BLOCK_ROWS:  # No states are coming.
                    del assembler.commands[BLOCK_ROWS:-BLOCK_ROWS]
                continue
            if assembler.start_ns is None:
                assembler.start_ns = raw.time_ns
            if len(assembler.states) == BLOCK_ROWS:
                yield assembler.block()
            assembler.states.append(raw)
        if not assembler.states:
            why = notes[-1] if notes else "record /lowstate and /lowcmd"
            raise Go2Error(f"{path} holds no {STATE.type} at full rate: {why}")
        yield assembler.block()
    except Go2Error:
        raise
    except (ValueError, TypeError) as error:
        raise Go2Error(
            f"{path}: {error}: it is damaged, compressed by message, or of another robot"
        ) from None

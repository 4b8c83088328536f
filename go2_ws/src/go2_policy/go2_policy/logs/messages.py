"""A log's topics, as ROS 2 messages in CDR. States and commands are unitree_go's own types."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple, Sequence

import numpy as np

from go2_policy.robot.state import LowState
from go2_policy.wire.layout import CDR_LITTLE_ENDIAN, HEAD, LOW_CMD, LOW_STATE, STRUCT_NAMES, Layout, Message

FORMAT_VERSION = 2
METADATA = "go2_log"

_ROS_NUMBERS = {"u1": "uint8", "u2": "uint16", "u4": "uint32", "i2": "int16", "i4": "int32", "f4": "float32"}
_SIGNED_IN_ROS = ("temperature", "temperature_ntc1", "temperature_ntc2", "bq_ntc", "mcu_ntc")
_DTYPES = {"bool": "?", "uint8": "u1", "uint64": "<u8", "float32": "<f4", "float64": "<f8"}


class Topic(NamedTuple):
    name: str
    type: str
    definition: str

    def fields(self) -> list[list[str]]:
        return [line.split() for line in self.definition.splitlines() if not line.startswith("#")]


def _definitions(dtype: np.dtype) -> dict[str, str]:
    """The .msg text of a struct, then of each one inside it."""
    lines, inner = [], {}
    for name in dtype.names or ():
        base, shape = dtype[name].base, dtype[name].shape
        if base.names:
            inner.update(_definitions(base))
        kind = STRUCT_NAMES[base][:-1] if base.names else _ROS_NUMBERS[base.str[1:]]
        lines.append(f"{'int8' if name in _SIGNED_IN_ROS else kind}{list(shape) or ''} {name}\n")
    return {STRUCT_NAMES[dtype][:-1]: "".join(lines), **inner}


def _unitree(name: str, layout: Layout) -> Topic:
    (kind, text), *inner = _definitions(layout.dtype).items()
    text += "".join(f"{'=' * 80}\nMSG: unitree_go/{each}\n{lines}" for each, lines in inner)
    return Topic(name, f"unitree_go/msg/{kind}", text)


# Not /lowcmd, where `ros2 bag play` would send them to a robot.
STATE, COMMAND = _unitree("/recorded/lowstate", LOW_STATE), _unitree("/recorded/lowcmd", LOW_CMD)
STEP = Topic(
    "/recorded/policy_step",
    "go2_log/msg/PolicyStep",
    """\
uint64 number
# The policy was reset before this step.
bool first
# The fifteen commands, from vx, vy and yaw rate on. NaN leaves one to the bundle.
float64[] command
string gait
# From leg odometry; empty unless the policy reads them.
float32[] lin_vel
float32[] foot_contact
# The history, gait clock and network memory before this step; mostly empty.
float32[] memory
float32[] observation
float32[] action
# For the motors, before the safety gate.
float32[] q
float32[] kp
float32[] kd
# The frames of a clip that a tracker was shown, one after another; else empty.
float32[] reference
# Each further sensor that the policy read, in the order of their names; else empty.
float32[] sensed
""",
)
TRANSITION = Topic(
    "/recorded/transition", "go2_log/msg/Transition", "string before\nstring after\nstring reason\n"
)
BUNDLE = Topic(
    "/recorded/bundle",
    "go2_log/msg/Bundle",
    """\
# Of its folder. Version 1 had the whole path here.
string name
string sha256
# The policy itself, if that was asked for; else empty.
string spec_json
uint8[] onnx
uint8[] vectors_npz
""",
)
NOTE = Topic("/recorded/note", "std_msgs/msg/String", "string data\n")
TOPICS = (STATE, COMMAND, STEP, TRANSITION, BUNDLE, NOTE)
_FIELDS = {topic: topic.fields() for topic in TOPICS[2:]}


def encode(topic: Topic, **values: Any) -> bytes:
    body = bytearray()

    def put(data: bytes, alignment: int) -> None:
        body.extend(bytes(-len(body) % alignment) + data if data else b"")

    for kind, name in _FIELDS[topic]:
        if kind == "string":
            array = np.frombuffer(values[name].encode(errors="replace") + b"\0", np.uint8)
        else:
            array = np.asarray(values[name], _DTYPES[kind.rstrip("[]")])
        if array.ndim:
            put(struct.pack("<I", array.size), 4)
        put(array.tobytes(), array.itemsize)
    return CDR_LITTLE_ENDIAN + body


def decode(topic: Topic, payload: bytes) -> dict[str, Any]:
    """Raises ValueError if the payload is too short."""
    body, end = payload[len(CDR_LITTLE_ENDIAN) :], 0

    def take(dtype: str, count: int) -> np.ndarray:
        nonlocal end
        size = np.dtype(dtype).itemsize
        start = end + (-end % size if count else 0)
        end = start + size * count
        return np.frombuffer(body, dtype, count, start)

    values: dict[str, Any] = {}
    for kind, name in _FIELDS[topic]:
        if name in ("reference", "sensed") and end == len(body):  # Earlier logs end before them.
            values[name] = np.zeros(0, np.float32)
        elif kind == "string":
            values[name] = take("u1", take("<u4", 1).item())[:-1].tobytes().decode(errors="replace")
        elif kind.endswith("[]"):
            values[name] = take(_DTYPES[kind[:-2]], take("<u4", 1).item())
        else:
            values[name] = take(_DTYPES[kind], 1).item()
    return values


class StateEncoder:
    """The inverse of `codec.decode_state`. Fields that the controller does not read stay zero."""

    def __init__(self) -> None:
        self._message = Message(LOW_STATE)
        top = self._message.fields
        top["head"] = list(HEAD)
        imu, motors, bms = top["imu_state"], top["motor_state"][:12], top["bms_state"]
        self._milliamps, self._remote = bms["current"], top["wireless_remote"]
        self._views = {
            "tick_ms": top["tick"], "quat_wxyz": imu["quaternion"], "gyro": imu["gyroscope"],
            "accel": imu["accelerometer"], "q": motors["q"], "dq": motors["dq"], "tau_est": motors["tau_est"],
            "motor_mode": motors["mode"], "motor_error": motors["reserve"][:, 0],
            "motor_temperature_c": motors["temperature"].view(np.int8), "foot_force": top["foot_force"],
            "battery_percent": bms["soc"], "battery_v": top["power_v"], "bit_flag": top["bit_flag"],
        }  # fmt: skip

    def __call__(self, state: LowState) -> bytes:
        for name, view in self._views.items():
            view[...] = getattr(state, name)
        self._milliamps[...] = round(1000 * state.battery_a)
        self._remote[:] = np.frombuffer(state.remote, np.uint8)
        return self._message.pack()


def unpack_many(layout: Layout, payloads: Sequence[bytes]) -> np.ndarray:
    """A record for each payload. Checksums are not looked at: many simulators write none."""
    size = layout.payload_size
    if any(len(x) - size not in range(4) or x[:2] != CDR_LITTLE_ENDIAN[:2] for x in payloads):
        raise ValueError(f"a {STRUCT_NAMES[layout.dtype][:-1]} message is not the Go2's {size} bytes")
    table = np.frombuffer(b"".join(x[:size] for x in payloads), np.uint8).reshape(-1, size)
    return table.take(layout.payload_index, 1).view(layout.dtype)[:, 0]

"""Fits an actuator net to the torques that the motors report.

One net serves all joints. It reads a joint's last three position errors and speeds, and leaves the delay and
the motors' strength to the dynamics file.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.pipeline.torque import pd_torque, real_motor
from go2_tools.identify.excerpt import Excerpt
from go2_tools.identify.timing import Timing, asked_torque

LEAST_S = 4.0
_STRETCHES, _HELD_OUT = 10, (2, 7)
_WIDTH, _STEPS, _BATCH = 32, 1200, 512
# A policy in training goes where no log does. There the net is drawn, weakly, towards the PD law.
_ANCHORS, _ANCHOR_WEIGHT = 128, 0.003
_FAR_NM, _FAR_RAD_S = 30.0, 15.0


class NetFit(NamedTuple):
    """RMS errors in N·m, on stretches of time that the net has not seen.

    Attributes:
        pd_nm: Of the plain PD law, given the same delayed commands.
        undelayed_pd_nm: Of the law as a simulator without a dynamics file runs it.
    """

    spec: ActuatorNetSpec
    net_nm: float
    pd_nm: float
    undelayed_pd_nm: float


def _usable_rows(excerpt: Excerpt, timing: Timing, stride: int) -> tuple[np.ndarray, float, float]:
    """Rows whose whole history is under the commonest gains, and those gains."""
    x, past = excerpt.samples, 2 * stride + timing.delay
    plain = (np.ptp(x.kp, axis=1) + np.ptp(x.kd, axis=1) < 1e-3) & (x.kp[:, 0] > 0) & (x.kd[:, 0] > 0)
    plain &= ~(x.tau_des.any(1) | x.dq_des.any(1))
    gains = np.column_stack([x.kp[:, 0], x.kd[:, 0]]).round(4)
    pairs, counts = np.unique(gains[plain], axis=0, return_counts=True)
    kp, kd = pairs[counts.argmax()].tolist() if len(pairs) else (0.0, 0.0)
    others = np.cumsum(~plain | (gains != (kp, kd)).any(1))
    rows = np.flatnonzero(excerpt.inside(past + 1, timing.lag) & (others == np.roll(others, past + 1)))
    if len(rows) * excerpt.period_s < LEAST_S:
        raise Go2Error(f"an actuator net needs {LEAST_S:g} s in which all joints keep one kp and one kd")
    return rows, kp, kd


def _train(inputs: np.ndarray, torque: np.ndarray, kp: float, kd: float) -> list[dict[str, Any]]:
    import torch  # Slow to load, and not needed for the rest of a fit.

    rng = np.random.default_rng(0)
    shape = (_STEPS * _ANCHORS // 12 + 1, 12)
    far = rng.uniform(-1, 1, (*shape, 2, 1)) + 0.15 * rng.normal(size=(*shape, 2, 3))
    far = (far * [[_FAR_NM / kp], [_FAR_RAD_S]]).reshape(*shape, 6)
    far_torque = real_motor(pd_torque(0.0, far[..., 0], far[..., 3], kp, kd), far[..., 3])
    # Whitened, because successive readings are nearly the same.
    variances, directions = np.linalg.eigh(inputs.T @ inputs / len(inputs) + np.diag([1e-3] * 3 + [1.0] * 3))
    whiten, scale_nm = 0.3 * directions / np.sqrt(variances), _FAR_NM / 3
    near, anchors = (
        torch.tensor(np.column_stack([x.reshape(-1, 6) @ whiten, y.ravel() / scale_nm]), dtype=torch.float32)
        for x, y in ((inputs, torque), (far, far_torque))
    )
    weights = torch.tensor([1 / _BATCH] * _BATCH + [_ANCHOR_WEIGHT / _ANCHORS] * _ANCHORS)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = [torch.nn.Linear(*size) for size in ((6, _WIDTH), (_WIDTH, _WIDTH), (_WIDTH, 1))]
    net = torch.nn.Sequential(layers[0], torch.nn.Softsign(), layers[1], torch.nn.Softsign(), layers[2])
    optimizer = torch.optim.Adam(net.parameters())
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / _STEPS)
        rows = rng.integers(len(near), size=_BATCH)
        batch = torch.cat([near[rows], anchors[step * _ANCHORS : (step + 1) * _ANCHORS]])
        optimizer.zero_grad()
        ((net(batch[:, :6])[:, 0] - batch[:, 6]).square() @ weights).backward()
        optimizer.step()
    torch.set_num_threads(threads)
    first, middle, last = ([x.detach().double().numpy() for x in layer.parameters()] for layer in layers)
    plain = (first[0] @ whiten.T, first[1]), middle, (last[0] * scale_nm, last[1] * scale_nm)
    return [{"weight": weight.round(6).tolist(), "bias": bias.round(6).tolist()} for weight, bias in plain]


def fit_net(excerpt: Excerpt, timing: Timing, dt_s: float, origin: str) -> NetFit:
    """The net leaves the delay and each motor's strength to the dynamics file, so the two go together."""
    x, stride = excerpt.samples, excerpt.rows(dt_s)
    if abs(stride * excerpt.period_s - dt_s) > 1e-6:
        raise Go2Error(f"the net's step of {dt_s:g} s is no multiple of the log's {excerpt.period_s:g} s")
    rows, kp, kd = _usable_rows(excerpt, timing, stride)
    stretches = np.array_split(rows, _STRETCHES)
    held_out = np.concatenate([stretches[i][2 * stride : -2 * stride] for i in _HELD_OUT])
    seen = np.concatenate([rows for i, rows in enumerate(stretches) if i not in _HELD_OUT])

    taps = seen[:, None] - stride * np.arange(3)
    inputs = np.hstack([x.q[taps] - x.q_des[taps - timing.delay], x.dq[taps]]).swapaxes(1, 2).reshape(-1, 6)
    layers = _train(inputs, x.tau_est[seen + timing.lag] / timing.gain.clip(0.05), kp, kd)
    spec = ActuatorNetSpec.parse({"dt": dt_s, "kp": kp, "kd": kd, "origin": origin, "layers": layers}, "net")

    # Judged as it will be run.
    net = ActuatorNet(spec, x.q[held_out])
    for now in (held_out - 2 * stride, held_out - stride, held_out):
        learned = net.torque(x.q_des[now - timing.delay], x.q[now], x.dq[now])
    guesses = learned, asked_torque(excerpt, held_out, timing.delay), asked_torque(excerpt, held_out, 0)
    reported = x.tau_est[held_out + timing.lag]
    return NetFit(spec, *(float(np.sqrt(np.mean((timing.gain * y - reported) ** 2))) for y in guesses))

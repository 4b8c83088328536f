"""A log in the layout of PACE, ETH's identification tool: a `.pt` file of times, angles and targets."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.logs.blocks import BLOCK_ROWS, Block, Samples
from go2_policy.robot.joints import LEGS
from go2_tools.importers.torch_file import read_saved

_KEYS = ("time", "dof_pos", "des_dof_pos")
_KNEE_BELOW_RAD = -0.8


def read_pace(path: Path, legs: Sequence[str]) -> Iterator[Block]:
    """The joints may be listed leg by leg or kind by kind: the knees, which are always bent, show which."""
    if sorted(legs) != sorted(LEGS):
        raise Go2Error(f"--legs is {' '.join(legs)}: name each of {' '.join(LEGS)} once")
    data = read_saved(path)
    if not isinstance(data, dict) or not all(isinstance(data.get(key), np.ndarray) for key in _KEYS):
        raise Go2Error(f"{path} does not hold the tensors {', '.join(_KEYS)}: name a log in PACE's layout")
    time_s, q, q_des = (data[key].astype(float) for key in _KEYS)
    time_s = time_s.ravel()
    if not (q.shape == q_des.shape == (len(time_s), 12) and len(q) > 1 and (np.diff(time_s) > 0).all()):
        raise Go2Error(f"{path} must hold rising times, and twelve angles and targets for each")
    bent = np.nanmedian(q, 0) < _KNEE_BELOW_RAD
    layouts = (np.arange(12).reshape(4, 3), np.arange(12).reshape(3, 4).T)
    layout = next((x for x in layouts if bent[x[:, 2]].all() and not bent[x[:, :2]].all(0).any()), None)
    if layout is None:
        raise Go2Error(f"{path}: no four columns of dof_pos are a Go2's knees, which stay under -0.8 rad")
    order = layout[[legs.index(leg) for leg in LEGS]].ravel()
    samples, absent = Samples.partial(time_s - time_s[0], q=q[:, order], q_des=q_des[:, order])
    for start in range(0, len(samples), BLOCK_ROWS):
        yield Block(samples[start : start + BLOCK_ROWS], absent=absent)

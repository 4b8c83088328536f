"""Checks what a caller sends, and finds whose rows are whose."""

from __future__ import annotations

from typing import Any, Mapping

import numpy as np

from go2_policy.errors import Go2Error, known
from go2_policy.team.conventions import MOVES, push_of

MAX_SEED = 2**63 - 1


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)) or not low <= value <= high:
        raise Go2Error(f"{name} is {value!r:.60}: give a whole number from {low} to {high}")
    return int(value)


def _array(value: Any, name: str, kinds: str, expected: str) -> np.ndarray:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        raise Go2Error(f"{name} is not one array: give {expected}") from None
    if array.dtype.kind not in kinds:
        raise Go2Error(f"{name} holds {array.dtype.name}: give {expected}")
    return array


def checked_ids(env_id: Any, count: int) -> np.ndarray:
    if env_id is None:
        return np.arange(count)
    expected = f"a list of one or more whole numbers from 0 to {count - 1}"
    ids = _array(env_id, "env_id", "iu", expected)
    if ids.ndim != 1 or not ids.size:
        raise Go2Error(f"env_id has shape {ids.shape}: give {expected}")
    if ids.min() < 0 or ids.max() >= count:
        raise Go2Error(f"env_id {ids[(ids < 0) | (ids >= count)][0]} is unknown: give {expected}")
    ids = ids.astype(np.intp)
    times = np.bincount(ids)
    if times.max() > 1:
        raise Go2Error(
            f"env_id {times.argmax()} is repeated: name each environment once, not once for each agent"
        )
    return ids


def pushes(action: Any, rows: int, continuous: bool) -> np.ndarray:
    """A push for each row. As in MPE, continuous actions are clipped to their range."""
    shape = (rows, len(MOVES)) if continuous else (rows,)
    values = "numbers from 0 to 1" if continuous else f"whole numbers from 0 to {len(MOVES) - 1}"
    expected = f"{values} in shape {shape}, a row for each agent"
    action = _array(action, "action", "fiu" if continuous else "iu", expected)
    if action.shape != shape:
        raise Go2Error(f"action has shape {action.shape}: give {expected}")
    wrong = ~np.isfinite(action) if continuous else (action < 0) | (action >= len(MOVES))
    if wrong.any():
        raise Go2Error(f"action holds {action[wrong][0]}: give {expected}")
    # float32 stays so, as in MPE: stiff contacts would magnify even that difference in rounding.
    return push_of(action.clip(0.0, 1.0)) if continuous else MOVES[action]


def unpack(action: Any, env_id: Any) -> tuple[Any, Any, Any]:
    """The actions, their environments, and each row's environment where a dict names it."""
    if not isinstance(action, Mapping):
        return action, env_id, None
    flat = dict(action)
    if isinstance(flat.get("players"), Mapping):
        flat.update({f"players.{key}": value for key, value in flat.pop("players").items()})
    for key in flat:
        known("key of an action", key, ("action", "env_id", "players.env_id"))
    return flat.get("action"), flat.get("env_id") if env_id is None else env_id, flat.get("players.env_id")


def rows_in_order(owners: Any, wanted: np.ndarray) -> np.ndarray:
    """The order that brings rows owned by `owners` into the layout `wanted`. A team's rows keep theirs."""
    expected = "each environment of env_id once for each of its agents"
    owners = _array(owners, "players.env_id", "iu", expected)
    if owners.shape != wanted.shape or (np.sort(owners) != np.sort(wanted)).any():
        raise Go2Error(f"players.env_id does not match env_id: give {expected}")
    order = np.empty_like(wanted)
    order[wanted.argsort(kind="stable")] = owners.argsort(kind="stable")
    return order


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges [start, start + length), end to end."""
    ends = lengths.cumsum()
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1])

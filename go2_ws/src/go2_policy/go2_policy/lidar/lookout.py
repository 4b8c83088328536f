"""How fast the robot may go, to be able to halt before what its policy cannot take."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from go2_policy.bundle.verdict import Climbs
from go2_policy.lidar.height_map import CELL_M, Cell, MapView
from go2_policy.lidar.poses import Pose
from go2_policy.robot.rotations import rpy_from_quat

_UNCHECKED = Climbs(stair_m=0.08, platform_m=0.08)
_UNSEEN = "ground that it has not seen"
_HALF_LENGTH_M, _HALF_WIDTH_M, _BESIDE_M, _SHORT_OF_M = 0.33, 0.18, 0.03, 0.2
_BEHIND_M = 0.13  # The knees stick out, and the lidar sees only the foot of a wall there.
_BRAKING_SHARE, _REACTION_S, _SLOWEST_M_S = 0.75, 0.25, 0.2  # A policy may not move for less.
# The way is a bundle of lanes. They fan out from the trunk, so that each starts on the ground under it.
_ALONG_M = CELL_M * np.arange(50)
_ACROSS = np.linspace(-1, 1, 17)[:, None] * np.minimum(_ALONG_M / 0.24, 1)
_STEP_CELLS, _FLIGHT_CELLS = 5, 12  # A stretch that has at most one riser of a staircase, and two.
_STEP_ERROR_M, _FLIGHT_ERROR_M, _LEAST_M = 0.05, 0.08, 0.04
_HOLE_CELLS = 4  # A foot could not drop far into unseen ground that is any shorter.
_GUESSED_M = 0.06  # Of the ground before what is unseen, this much may be wrongly inferred.
_WIDER_AHEAD_M, _NAMED_WITHIN_M = 0.12, 0.25


class Way(NamedTuple):
    """The top speed, and what limits it."""

    speed_m_s: float = math.inf
    obstacle: str = ""


def _first_m(found: np.ndarray, skipped_cells: int = 0) -> float:
    columns = found.any(0)
    return CELL_M * (int(columns.argmax()) + skipped_cells) if columns.any() else math.inf


def look_ahead(
    view: MapView | None,
    pose: Pose,
    twist: np.ndarray,
    climbs: Climbs | None,
    braking_m_s2: float,
    usual_gait: bool = True,
) -> Way:
    """Along the way that vx, vy and the yaw rate lead. An old map will do, as far as it goes.

    `climbs` is from the policy's verdict, if that says. It was measured in the policy's usual gait.
    """
    if view is None:
        return Way(0.0, _UNSEEN)
    vx, vy, yaw_rate = twist.tolist()
    sidling_rad = math.atan2(vy, vx)
    ahead, aside = abs(math.cos(sidling_rad)), abs(math.sin(sidling_rad))
    front_m = _HALF_LENGTH_M * ahead + _HALF_WIDTH_M * aside + _BEHIND_M * ahead * (vx < 0)
    course_rad = float(rpy_from_quat(pose.quat_wxyz)[2]) + sidling_rad + yaw_rate * _REACTION_S
    cos, sin, (x_m, y_m, _) = math.cos(course_rad), math.sin(course_rad), pose.position_m.tolist()
    body_m = _HALF_LENGTH_M * aside + _HALF_WIDTH_M * ahead + _BESIDE_M
    # Ahead, ground may be wrongly inferred beside the feet too. To each side, the hips hide some of it.
    feet_m = _HALF_WIDTH_M + _WIDER_AHEAD_M * ahead * (vx > 0)
    across_m = np.concatenate([body_m * _ACROSS, feet_m * _ACROSS[::2]])
    heights_m, cells = view.at(x_m + cos * _ALONG_M - sin * across_m, y_m + sin * _ALONG_M + cos * across_m)
    heights_m, cells, trodden = heights_m[: len(_ACROSS)], cells[: len(_ACROSS)], cells[len(_ACROSS) :]

    limit = (
        "that is too much for this policy" if climbs else "that `go2 check` has not cleared this policy for"
    )
    climbs = climbs or _UNCHECKED
    if not usual_gait:
        limit = "that it may not take in this gait"
        climbs = Climbs(**{name: min(height_m, getattr(_UNCHECKED, name)) for name, height_m in climbs})
    step_m = max(climbs.platform_m, climbs.stair_m, _LEAST_M) + _STEP_ERROR_M
    flight_m = max(2 * max(climbs.stair_m, _LEAST_M) + _FLIGHT_ERROR_M, step_m)
    rise_m, drop_m = _first_m(cells == Cell.TOO_HIGH.value), math.inf
    for span, most_m in ((_STEP_CELLS, step_m), (_FLIGHT_CELLS, flight_m)):
        changes_m = heights_m[:, span:] - heights_m[:, :-span]
        # One cell's height is noisy, so it takes three lanes, or else one that is well over.
        wide_m = (changes_m[:-2] + changes_m[1:-1] + changes_m[2:]) / 3
        changes_m = np.concatenate([wide_m, changes_m * (most_m / (most_m + _STEP_ERROR_M))])
        rise_m = min(rise_m, _first_m(changes_m > most_m, span))
        drop_m = min(drop_m, _first_m(changes_m < -most_m, span))
    under = int(front_m / CELL_M)  # The robot hides the ground that it stands on.
    unseen = trodden[:, under:] == Cell.UNSEEN.value
    unseen = (
        unseen[:, :-_HOLE_CELLS] & unseen[:, _HOLE_CELLS // 2 : -_HOLE_CELLS // 2] & unseen[:, _HOLE_CELLS:]
    )
    unseen_m = min(_first_m(unseen, under) - _GUESSED_M, _ALONG_M[-1])

    room_m = max(min(rise_m, drop_m, unseen_m) - front_m - _SHORT_OF_M, 0.0)
    braking_m_s2 *= _BRAKING_SHARE
    lost_m_s = braking_m_s2 * _REACTION_S
    speed_m_s = math.sqrt(2 * braking_m_s2 * room_m + lost_m_s**2) - lost_m_s
    if min(rise_m, drop_m) > unseen_m + _NAMED_WITHIN_M:
        obstacle = _UNSEEN
    else:
        obstacle = f"a {'rise' if rise_m < drop_m else 'drop'} {limit}"
    return Way(max(speed_m_s, _SLOWEST_M_S) if room_m else 0.0, obstacle)

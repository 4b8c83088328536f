"""A walking policy's figures, as rows of text."""

from __future__ import annotations

from go2_tools.evaluate.metrics import Measures
from go2_tools.evaluate.result import figure
from go2_tools.evaluate.trials import SECONDS, SETTLE_S

_LADDERS = {
    "speed_m_s": ("Top speed", "m/s"),
    "delay_ms": ("Longest delay", "ms"),
    "push_m_s": ("Hardest push", "m/s"),
    "friction": ("Lowest floor friction", ""),
    "payload_kg": ("Heaviest payload", "kg"),
    "motor_strength": ("Weakest motors", "× nominal"),
    "slope_deg": ("Steepest slope", "degrees"),
    "stair_m": ("Highest stairs", "m"),
    "platform_m": ("Highest platform", "m"),
}


def summary(measures: Measures) -> dict[str, str]:
    """A limit marked * is the hardest that was tried."""
    tracking = measures.tracking
    rows = {
        "Speed error, RMS": figure(tracking.linear_rmse_m_s, ".3f", "m/s"),
        "Turning error, RMS": figure(tracking.yaw_rmse_rad_s, ".3f", "rad/s"),
        f"Drift standing for {SECONDS - SETTLE_S:g} s": figure(measures.standing_drift_m, ".3f", "m"),
    }
    for key, (label, unit) in _LADDERS.items():
        reached = measures.limits[key]
        rows[label] = "none" if reached is None else figure(reached, "g", unit)
        rows[label] += " *" * (reached == measures.ladder_tops[key])
    rows["Chatter"] = figure(measures.motors["real"].chatter_rad_s, ".2f", "rad/s")
    for kind, effort in measures.motors.items():
        rows[f"Power, {kind} motors"] = figure(effort.power_w, ".0f", "W")
        rows[f"Time saturated, {kind} motors"] = figure(effort.saturated, ".1%")
    rows["Odometry error, RMS"] = figure(measures.odometry_rmse_m_s, ".3f", "m/s")
    rows["Odometry drift"] = figure(measures.odometry_drift, ".1%")
    rows.update({f"Follows the range of {name}": figure(x, ".0%") for name, x in measures.commands.items()})
    rows.update({f"Contacts matching {gait}": figure(x, ".0%") for gait, x in measures.gait_match.items()})
    return rows

"""Loads all that the controller needs, before any DDS traffic. Unlike the plan, this needs pip's packages."""

from __future__ import annotations

import os
from typing import Any

from go2_policy.bringup.settings import check_controller
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import Limits, load_limits
from go2_policy.control.options import Options

_SAME_NAME = (
    "on_robot",
    "autostart",
    "shadow",
    "torque_mode",
    "allow_host_torque",
    "allow_unchecked",
    "require_remote",
)


def load_controller(settings: dict[str, Any]) -> tuple[Bundle, Limits, Options]:
    check_controller(settings)
    limits = load_limits(os.path.expanduser(settings["limits_file"]) or None)
    options = Options(
        actuator_net=os.path.expanduser(settings["actuator_net"]) or None,
        max_speed_m_s=settings["max_speed"] or None,
        **{name: settings[name] for name in _SAME_NAME},
    )
    return options.load_bundle(settings["policy"], limits), limits, options

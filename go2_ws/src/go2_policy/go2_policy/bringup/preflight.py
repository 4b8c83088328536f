"""Loads all that the nodes need, before any DDS traffic. Unlike the plan, this needs pip's packages."""

from __future__ import annotations

import os
from typing import Any

from go2_policy.bringup.settings import check_controller, further_policies
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import Limits, load_limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.lidar.mapper import read_mount
from go2_policy.lidar.other_sensors import read_sensors
from go2_policy.team.limits import parse_landmarks, robot_names
from go2_policy.team.pilot import Pilot
from go2_policy.team.policy import TeamPolicy

_SAME_NAME = (
    "on_robot",
    "autostart",
    "shadow",
    "torque_mode",
    "allow_host_torque",
    "allow_unchecked",
    "require_remote",
    "require_onboard_guard",
    "allow_jumps",
    "tracker",
    "get_up_policy",
    "lidar",
    "built_in_lidar",
)


def load_controller(settings: dict[str, Any]) -> tuple[Bundle, Limits, Options]:
    check_controller(settings)
    limits = load_limits(settings["limits_file"])
    options = Options(
        torque_net=os.path.expanduser(settings["torque_net"]) or None,
        dynamics=os.path.expanduser(settings["dynamics"]) or None,
        policies=further_policies(settings),
        lidar_mount=settings["lidar_mount"] or None,
        max_speed_m_s=settings["max_speed"] or None,
        **{name: settings[name] for name in _SAME_NAME},
    )
    read_mount(options.lidar_mount)
    read_sensors(settings.get("range_sensors", ""))
    if options.get_up_policy not in ("none", Options.get_up_policy):
        options.load_bundle(options.get_up_policy, limits, gets_up=True)
    if options.tracker != Options.tracker:
        options.load_bundle(options.tracker, limits)
    return options.load_bundle(settings["policy"], limits), limits, options


def load_pilot(settings: dict[str, Any]) -> Pilot:
    topic, names = settings["pose_topic"], robot_names(settings["robots"])
    if len(names) > 1 and topic.startswith("/") and "{robot}" not in topic:
        raise Go2Error(f"pose_topic {topic} is one topic for all robots: put {{robot}} where their names go")
    pilot = Pilot(TeamPolicy.load(settings["team"]), names, settings["pose_timeout"], settings["autostart"])
    if settings["landmarks"]:
        pilot.set_landmarks(parse_landmarks(settings["landmarks"]))
    return pilot

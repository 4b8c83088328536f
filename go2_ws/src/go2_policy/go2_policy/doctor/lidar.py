"""Tells which lidar the robot has, and calibrates its mount against the floor."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from go2_policy.doctor.findings import Finding
from go2_policy.errors import Go2Error
from go2_policy.lidar.calibration import calibrate
from go2_policy.lidar.cloud import Cloud, decode_cloud
from go2_policy.lidar.mount import kind_of
from go2_policy.link.dds import DdsLink

_DISCOVERY_S = 1.5
_CLOUDS, _LISTENING_S = 20, 4.0
_LEAST_HZ = 12.0
_STILL_RAD = 0.02
_POSE = "stand it still on a level floor, with two metres clear around it"


@dataclass
class LidarSurvey:
    clouds: list[Cloud] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    q: list[np.ndarray] = field(default_factory=list)


def listen_to_lidar(link: DdsLink) -> LidarSurvey:
    from go2_policy.link import topics  # Once the link has loaded libddsc.

    reader, survey = link.participant.reader(topics.CLOUD, _CLOUDS), LidarSurvey()
    began_s = time.monotonic()
    while len(survey.clouds) < _CLOUDS:
        if time.monotonic() - began_s > _DISCOVERY_S + _LISTENING_S * bool(survey.clouds or survey.dropped):
            break
        link.wait(0.01)
        if state := link.read():
            survey.q.append(state.q)
        for payload in reader.take():
            try:
                survey.clouds.append(decode_cloud(payload))
            except Go2Error as error:
                survey.dropped.append(str(error))
    return survey


def judge_lidar(survey: LidarSurvey, mount_file: Path | None) -> list[Finding]:
    """Many people walk without the lidar, so it fails only where a calibration is asked for."""
    clouds, dropped = survey.clouds, survey.dropped
    if len(clouds) < 2 or not survey.q:
        silent = Finding("lidar", f"its clouds are dropped: {dropped[0]}" if dropped else "not heard")
        fix = "switch it on in Unitree's app, if you need it"
        return [silent.fail_if(mount_file, fix).warn_if(True, fix)]
    period_s = float(np.median(np.diff([cloud.stamp_s for cloud in clouds])))
    rate_hz = 1 / period_s if period_s > 0 else 0.0
    points = np.mean([len(cloud.points_m) for cloud in clouds])
    detail = f"an {max(map(kind_of, clouds))}: {rate_hz:.1f} clouds a second, of {points:.0f} points"
    heard = Finding("lidar", detail, {"rate_hz": rate_hz, "points": float(points)})
    heard.warn_if(dropped, f"{len(dropped)} were dropped, as {dropped and dropped[0]}")
    heard.warn_if(rate_hz < _LEAST_HZ, "expected 15: use a cable, not Wi-Fi")
    return [heard, _judge_mount(survey, mount_file)]


def _judge_mount(survey: LidarSurvey, mount_file: Path | None) -> Finding:
    try:
        if not np.ptp(survey.q, axis=0).max() <= _STILL_RAD:
            raise Go2Error("the robot moves")
        found = calibrate(survey.clouds, np.mean(survey.q, 0))
    except Go2Error as error:
        return Finding("lidar mount", f"not measured: {error}").fail_if(mount_file, _POSE)
    figures = {"tilt_deg": math.degrees(found.tilt_rad), "raised_m": found.raised_m, "rms_m": found.rms_m}
    detail = f"{figures['tilt_deg']:.1f}° and {found.raised_m:+.3f} m from the usual one"
    if offset_m := found.mount.range_offset_m:
        detail += f", with ranges {offset_m:+.3f} m off"
    if mount_file:
        found.mount.write(mount_file)
        detail += f"; written to {mount_file}"
    return Finding("lidar mount", detail, figures)

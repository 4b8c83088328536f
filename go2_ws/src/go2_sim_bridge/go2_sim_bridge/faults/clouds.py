"""What a failing lidar, or its network, makes of a cloud."""

from __future__ import annotations

import numpy as np

from go2_policy.lidar.cloud import MAX_POINTS, Cloud, encode_cloud
from go2_sim_bridge.conditions import CloudFault


def payloads(clouds: list[Cloud], fault: CloudFault | None) -> list[bytes]:
    return [] if fault == "silent" else [_spoiled(cloud, fault) for cloud in clouds]


def _spoiled(cloud: Cloud, fault: CloudFault | None) -> bytes:
    if fault in ("empty", "huge"):
        count = 0 if fault == "empty" else MAX_POINTS + 1
        cloud = Cloud(cloud.stamp_s, np.ones((count, 3)), np.zeros(count))
    elif fault == "nan":
        cloud = cloud._replace(points_m=cloud.points_m * np.nan)
    payload = encode_cloud(cloud)
    # Still a message that DDS delivers, but its points are not as long as it says.
    return payload.replace(b"\x20\0\0\0", b"\x10\0\0\0", 1) if fault == "malformed" else payload

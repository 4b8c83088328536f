format_version: 2
checks:
- verdict: pass
  reasons: []
  bundle_sha256: 203b4c6c1cce55629d901ed02c7fd0f64000604c7e51ccc8b362d17cb99ef347
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 1.1, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}
  climbs: {stair_m: 0.2, platform_m: 0.3}

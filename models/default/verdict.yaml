format_version: 3
checks:
- verdict: pass
  reasons: []
  bundle_sha256: d0d1f0b8947e61c52a521a0193294cee97bee47bbe8953c3453ac84d901b0081
  engine: mujoco
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 0.8, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}
  climbs: {stair_m: 0.16, platform_m: 0.15}
- verdict: pass
  reasons: []
  bundle_sha256: d0d1f0b8947e61c52a521a0193294cee97bee47bbe8953c3453ac84d901b0081
  engine: physx
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 0.8, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}
  climbs: {stair_m: 0.16, platform_m: 0.15}

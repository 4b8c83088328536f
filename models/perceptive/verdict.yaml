format_version: 3
checks:
- verdict: warn
  reasons: ['follows stance_length weakly: the robot covers 48 % of the claimed range']
  bundle_sha256: b7d1e8f5b823bd9da55ed7fd86634b4b7138aef509da3b61f395730cf65fdeff
  engine: mujoco
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 1.1, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}
  climbs: {stair_m: 0.2, platform_m: 0.3}
- verdict: warn
  reasons: ['follows stance_length weakly: the robot covers 49 % of the claimed range']
  bundle_sha256: b7d1e8f5b823bd9da55ed7fd86634b4b7138aef509da3b61f395730cf65fdeff
  engine: physx
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 1.1, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}
  climbs: {stair_m: 0.2, platform_m: 0.3}

format_version: 2
checks:
- verdict: pass
  reasons: []
  bundle_sha256: 14397fbe20e793bb4a31b40e26aa742df0ad2a745c025a15de171bf793c34b36
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 0.8, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}

format_version: 2
checks:
- verdict: warn
  reasons: ['joints chatter: 1.1 rad/s RMS above 10 Hz, drawing 71 W at 0 ms, 74 W at 10 ms, 85 W at 20 ms of delay;
      train with motor delay and a cost on action rate']
  bundle_sha256: 8e78ef00e68d39a140cedcda379af7fa7842d0fd17ed9deceee494883a39a80c
  dynamics:
    format_version: 1
    payloads: []
  motors: pd
  limits: {tilt_rad: 0.8, joint_overtravel_rad: 0.3, action_rad: 4.0, saturation_share: 0.95, saturation_duty: 0.5,
    saturation_window_s: 1.0, acceleration_m_s2: 2.0, yaw_acceleration_rad_s2: 4.0}

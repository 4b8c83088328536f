# The shipped models/agile: a blind trot for stairs, kicks and speed, with no gait commands.
# It must start from a policy that walks: `go2 recipe agile` has the stages.
extends: level

env:
  policy:
    commands:
      ranges:
        vx: [-1.0, 1.5]
        frequency: null
        body_height: null
        pitch: null
        roll: null
        swing_height: null
        stance_width: null
        stance_length: null
      defaults: {body_height: 0.05}
      defaults_by_speed:
        frequency: [[1.0, 2.5], [3.5, 3.6]]
        duty: [[1.0, 0.5], [3.5, 0.36]]
        swing_height: [[1.0, 0.17], [2.0, 0.09]]
  terrain:
    kind: mesh
    shares: {flat: 8, rough: 1, slope_up: 0.5, slope_down: 0.5, stairs_up: 6, stairs_down: 1.5, obstacles: 1}
    step_m: [0.12, 0.24]
    promote_above: 0.45
    demote_below: 0.25
    max_speed_m_s: 0.9
    max_push_m_s: 0.4
    scan_points: [7, 5]
  privileged:
    lin_vel: [-1, 1]
    lin_vel_error: [-0.5, 0.5]
    height_scan: [0.15, 0.45]
    delay: [0, 40]
  commands:
    interval_s: 5
    gait_shares: {trot: 1, pace: 0, bound: 0, pronk: 0}
    standing_share: 0.05
    zero_axis_share: 0.35
    curriculum:
      vx: {limit: [-1.5, 3.5], bins: 10}
    thresholds: {tracking_lin_vel: 0.55, tracking_ang_vel: 0.5}
  rewards:
    sigma: 0.07
    termination: -25
    weights:
      tracking_lin_vel: 3.5
      tracking_ang_vel: 0.7
      lin_vel_error: -6
      ang_vel_error: -1.5
      body_height: -40
      orientation_control: -1.2
      missed_contacts: -0.7
      tracking_contacts_shaped_force: -1.2
      feet_clearance_cmd_linear: -70
      foot_placement: -3
      stance: 0
      swing_apex: 0
      collision: -0.2
      feet_impact_vel: -0.2
      lin_vel_z: -0.05
      action_smoothness_1: -0.14
      action_smoothness_2: -0.7
      log_power: 0
      mean_power: -1.8e-3
      stand_still: -0.06
  randomization:
    friction: [0.35, 1.2]
    payload_kg: [-1, 6]
    delay_ms: [0, 40]
    push_m_s: 4.0
    push_ramp_s: 120
    push_interval_s: 2.9
  episode:
    length_s: 15
    max_tilt_rad: 1.2

ppo:
  gamma: 0.985
  gae_lambda: 0.94
  entropy_weight: 0.002
  kl_halved_at: 1300

# The shipped models/climber: a trot that reads the height map. It teaches perceptive to climb.
# It must start from a policy that climbs: `go2 recipe climber` has the stages.
extends: agile

env:
  policy:
    sources:
      height_scan:
        shape: [18, 5]
        geometry:
          x_m: [-0.42, -0.35, -0.28, -0.21, -0.14, -0.07, 0.0, 0.07, 0.14, 0.21, 0.28, 0.35, 0.42, 0.49, 0.56, 0.63, 0.7, 0.77]
          y_m: [-0.28, -0.14, 0.0, 0.14, 0.28]
    observation:
      terms:
        height_scan: {center: 0.33, scale: 5, clip: [-0.3, 1.0], history: [0]}
    commands:
      ranges: {vx: [-1.0, 1.5]}
      defaults: {frequency: 2.4, swing_height: 0.09, body_height: 0.04}
      defaults_by_speed: {frequency: [[0.8, 2.4], [1.5, 2.8]], duty: null, swing_height: null}
  noise: {height_scan: 0.01}
  map_errors: {drift_m: 0.035, floor_m: 0.035, slope: 0.03, delay_s: 0.04, blur_m: 0.025, hole_share: 0.25, blank_share: 0.04}
  terrain:
    cell_m: 0.05
    levels: 8
    start_levels: [0, 3]
    shares: {flat: 3, rough: 0, slope_up: 0, slope_down: 0, stairs_up: 6, stairs_down: 2.5, obstacles: 1, platform: 5}
    step_m: [0.08, 0.24]
    tread_spread_m: 0.06
    obstacle_m: [0.05, 0.25]
    platform_m: [0.12, 0.42]
    promote_above: 0.6
    demote_below: 0.35
    plain_share: 0.7
    scan_points: [11, 3]
  privileged:
    eased: [0, 1]
  commands:
    standing_share: 0.15
    small_share: 0.1
    curriculum:
      vx: {limit: [-1.0, 1.5], bins: 5}
  rewards:
    termination: -40
    weights:
      step_clearance: -30
      feet_stumble: -0.8
      swing_apex: -100
      collision: -0.4
      missed_contacts: -1.5
      tracking_contacts_shaped_force: -3
      orientation_control: -15
      body_height: -100
      mean_power: -5.0e-3
    eased:
      swing_apex: 0
      feet_clearance_cmd_linear: -12
      missed_contacts: -0.7
      tracking_contacts_shaped_force: -1.2
      orientation_control: -0.6
      body_height: -30
      lin_vel_error: -4
      mean_power: -2.5e-3
  randomization:
    friction: [0.4, 1.2]
    joint_friction_nm: {hip: [0, 0.5], thigh: [0, 0.5], calf: [0.1, 1.2]}
    payload_kg: [-1, 4]
    delay_ms: [0, 30]
    push_m_s: 0.5
    push_ramp_s: 0
    push_interval_s: 4.3
    kick_share: 0.2
    kick_m_s: [1.0, 2.5]

network:
  actor: [320, 160]
  critic: [256, 128]

ppo:
  entropy_weight: 0.003
  kl_halved_at: 1500
  critic_warmup: 12

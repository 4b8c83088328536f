# A policy like models/default: every command, and blind over thresholds, low stairs and kicks.
# It must start from a policy that walks: `go2 recipe default` has the stages.
extends: level

env:
  count: 448
  policy:
    observation:
      history: [0, 1, 3, 6, 12]
    commands:
      ranges: {vx: [-1.5, 3.0]}
      top_speeds_m_s: {pace: 2, bound: 2, pronk: 2}
      defaults: {frequency: 3.0, swing_height: 0.073, body_height: 0.04, stance_width: 0.26, stance_length: 0.4}
      defaults_by_speed:
        frequency: [[1.2, 3.0], [3.0, 3.8]]
        duty: [[0.6, 0.5], [0.9, 0.44], [3.0, 0.4]]
      yaw_trim_per_s: 3
      speed_trim_per_s: 2.5
      # Wide enough for the difference between point feet and rubber ones.
      trim_limits: {yaw_rad_s: 0.4, speed_m_s: 0.25, none_above_m_s: 2.5}
      trim_lags_s: [0.16, 0.19, 0.1]
  noise: {ang_vel: 0.06}
  terrain:
    kind: mesh
    levels: 6
    start_levels: [0, 4]
    shares: {flat: 13, stairs_up: 3, stairs_down: 0.8, obstacles: 0.7, thresholds: 1.5}
    step_m: [0.04, 0.16]
    obstacle_m: [0.04, 0.11]
    promote_above: 0.55
    demote_below: 0.3
    max_speed_m_s: 1.0
    max_push_m_s: 0.4
    plain_share: 0.75
    scan_points: [9, 5]
  privileged:
    lin_vel: [-1, 1]
    # A critic that must work the errors out by itself values a level trunk, whatever is asked.
    lin_vel_error: [-0.2, 0.2]
    height_less_command: [0.28, 0.32]
    tilt_error: [-0.06, 0.06]
    stance_error: [-0.035, 0.035]
    height_scan: [0.2, 0.4]
    delay: [0, 60]
    eased: [0, 1]
  commands:
    gait_shares: {trot: 7, pace: 2.2, bound: 2.6, pronk: 1}
    standing_share: 0.02
    zero_axis_share: 0.35
    small_share: 0.12
    default_share: 0.35
    all_default_share: 0.5
    curriculum:
      vx: {limit: [-1.5, 3.0], bins: 9}
  rewards:
    # The exponential would reward stamping, and hide the form of a costly gait.
    combine: centered
    # More than catching a hard kick costs, or it would learn to fall instead.
    termination: -2000
    eased_above_m_s: 2.0
    eased_near_steps: true
    ramp_s: 0
    params:
      cruise_power: {other_gaits: 0.08}
    weights:
      tracking_lin_vel: 2.0
      tracking_ang_vel: 1.0
      lin_vel_error: -60
      ang_vel_error: -14
      creep_error: -3
      cruise_power: -0.35
      log_power: 0
      feet_impact_vel: -1.0
      action_smoothness_1: -0.2
      action_smoothness_2: -2.0
      tracking_contacts_shaped_force: -34
      missed_contacts: -16
      swing_apex: 0
      swing_peak: -11000
      feet_clearance_cmd_linear: -200
      foot_placement: -5
      body_height: -2400
      orientation_control: -500
      stance: -900
      step_clearance: -3
      chin_clearance: -25
      feet_stumble: -0.5
    eased:
      tracking_lin_vel: 3
      lin_vel_error: -8
      ang_vel_error: -1.5
      creep_error: 0
      cruise_power: -0.02
      feet_impact_vel: -0.15
      action_smoothness_2: -0.4
      tracking_contacts_shaped_force: -2
      missed_contacts: -1
      swing_apex: -80
      swing_peak: 0
      feet_clearance_cmd_linear: -10
      foot_placement: -2
      stance: -4
      body_height: -50
      orientation_control: -2
      collision: -0.3
      step_clearance: -20
  randomization:
    point_feet_share: 0.35
    restitution: [0, 0.3]  # It stiffens MuJoCo's soft contacts, towards other engines'.
    joint_friction_nm: {hip: [0, 0.5], thigh: [0, 0.5], calf: [0.1, 1.2]}
    payload_kg: [-1, 5]
    delay_ms: [0, 40]
    push_m_s: 0.2
    push_interval_s: 4.7
    kick_share: 0.3
    kick_m_s: [1.5, 3.8]
  episode:
    length_s: 15
    max_tilt_rad: 1.2
    bootstrap_disturbances: true

network:
  actor: [320, 160]
  critic: [256, 128]

ppo:
  epochs: 2
  advantage_scaling: 0.8
  gamma: 0.98
  gae_lambda: 0.95
  entropy_weight: 0
  kl_halved_at: 1500
  average_over: 30
  critic_warmup: 25

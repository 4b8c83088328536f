# The first run on terrain of the default policy's recipe. It must start from a policy that walks.
extends: level

env:
  policy:
    observation:
      history: [0, 1, 3, 6, 12]
    commands:
      ranges: {vx: [-1.5, 3.0]}
      defaults: {frequency: 3.0, swing_height: 0.07, body_height: 0.04}
      defaults_by_speed:
        frequency: [[1.2, 3.0], [3.0, 3.8]]
        duty: [[1.5, 0.5], [3.0, 0.4]]
  terrain:
    kind: mesh
    levels: 6
    start_levels: [0, 2]
    shares: {flat: 10, stairs_up: 4.5, obstacles: 1.5, thresholds: 2}
    step_m: [0.04, 0.16]
    obstacle_m: [0.03, 0.11]
    promote_above: 0.55
    demote_below: 0.3
    max_speed_m_s: 1.0
    max_push_m_s: 0.4
    plain_share: 0.75
    scan_points: [9, 5]
  privileged:
    lin_vel: [-1, 1]
    lin_vel_error: [-0.4, 0.4]
    height_scan: [0.2, 0.4]
    delay: [0, 60]
    eased: [0, 1]
  commands:
    interval_s: 5
    gait_shares: {trot: 4.5, pace: 1, bound: 1.8, pronk: 1.2}
    small_share: 0.15
    default_share: 0.7
    curriculum:
      vx: {limit: [-1.5, 3.0], bins: 9}
  rewards:
    termination: -25
    eased_above_m_s: 2.0
    weights: {step_clearance: -100, feet_stumble: -1.0}
    eased:
      tracking_contacts_shaped_force: -6
      missed_contacts: -3
      feet_clearance_cmd_linear: -40
      swing_apex: -60
      foot_placement: -6
      stance: -10
      body_height: -120
      orientation_control: -5
      collision: -0.6
      lin_vel_error: -10
      ang_vel_error: -2.5
      log_power: -1.6
  randomization:
    joint_friction_nm: {hip: [0, 0.5], thigh: [0, 0.5], calf: [0.1, 1.2]}
    payload_kg: [-1, 6]
    delay_ms: [0, 50]
    push_m_s: 0.5
    push_interval_s: 3.7
    kick_share: 0.3
    kick_m_s: [1.5, 3.8]
  episode:
    length_s: 15
    max_tilt_rad: 1.2

network:
  actor: [320, 160]
  critic: [256, 128]

ppo:
  gamma: 0.98
  gae_lambda: 0.93
  entropy_weight: 0.003
  target_kl: 0.025
  kl_halved_at: 1500
  critic_warmup: 12

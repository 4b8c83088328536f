# The shipped models/perceptive: the default policy with the lidar's height map, for staircases and platforms.
# It must start `--from default`: `go2 recipe perceptive` has the stages.
extends: default

env:
  count: 384
  apply_trims: true  # As the shipped weights were trained, with a teacher on level ground.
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
      ranges: {vx: [-1.5, 2.0]}
      top_speeds_m_s: null
      # A slower step leaves a foot the time to clear a riser.
      defaults: {frequency: 2.5}
      defaults_by_speed:
        frequency: [[0.8, 2.5], [1.2, 3.0], [3.0, 3.8]]
  noise: {height_scan: 0.01}
  map_errors: {drift_m: 0.035, floor_m: 0.035, slope: 0.03, delay_s: 0.04, blur_m: 0.025, hole_share: 0.25, blank_share: 0.04}
  terrain:
    cell_m: 0.05
    levels: 8
    start_levels: [0, 3]
    shares: {flat: 4, stairs_up: 6, stairs_down: 2, obstacles: 0.7, thresholds: 0.8, platform: 5}
    step_m: [0.08, 0.24]
    tread_spread_m: 0.05
    obstacle_m: [0.04, 0.18]
    platform_m: [0.12, 0.38]
    max_speed_m_s: 0.9
    plain_share: 0.94
    any_way_share: 0.2
    scan_points: [13, 5]
  privileged:
    lin_vel_error: [-0.5, 0.5]
    height_less_command: [0.22, 0.38]
    tilt_error: [-0.3, 0.3]
    stance_error: [-0.1, 0.1]
    height_scan: [0.15, 0.45]
  commands:
    standing_share: 0.08
    curriculum:
      vx: {limit: [-1.5, 2.0], bins: 7}
  # Its form on level ground, and how it catches a kick, come from the teacher. The rewards are for steps.
  rewards:
    termination: -300
    eased_above_m_s: null
    eased_for_s: 0
    params: null
    weights:
      tracking_lin_vel: 3.5
      tracking_ang_vel: 0.8
      lin_vel_error: -6
      ang_vel_error: -1.8
      creep_error: 0
      cruise_power: 0
      mean_power: -3.0e-3
      feet_impact_vel: -0.2
      action_smoothness_1: -0.16
      action_smoothness_2: -0.6
      tracking_contacts_shaped_force: -1.5
      missed_contacts: -0.8
      swing_peak: 0
      feet_clearance_cmd_linear: -70
      foot_placement: -3
      stance: 0
      body_height: -100
      orientation_control: -15
      collision: -0.4
      step_clearance: -35
      feet_stumble: -0.9
    eased:
      tracking_lin_vel: null
      lin_vel_error: null
      ang_vel_error: null
      creep_error: null
      cruise_power: null
      feet_impact_vel: null
      action_smoothness_2: null
      tracking_contacts_shaped_force: null
      missed_contacts: null
      swing_apex: null
      swing_peak: null
      foot_placement: null
      stance: null
      collision: null
      step_clearance: null
      feet_clearance_cmd_linear: -12
      body_height: -35
      orientation_control: -0.7
  randomization:
    friction: [0.4, 1.2]
    payload_kg: [-1, 4]
    delay_ms: [0, 35]
    push_m_s: 0.4
    kick_share: 0.35
    kick_m_s: [1.5, 3.4]

network:
  actor: [384, 192]

imitation:
  undisturbed: {teacher: default, weight: 6}

ppo:
  advantage_scaling: 0.3
  gamma: 0.985
  gae_lambda: 0.94
  entropy_weight: 0.004
  kl_halved_at: 1800
  min_start_std: 0.28
  critic_warmup: 12

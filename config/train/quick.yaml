# Flat ground and four gaits, in minutes on a laptop's CPU. The default.
extends: null
minutes: 10

env:
  count: 448
  substeps: 2  # Enough for these gains. Raise it with kd, or on uneven ground.
  policy:
    default_pose: [0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55]
    kp: 30
    kd: 0.8
    action_scale: 0.25
    action_clip: [-6, 6]
    gait: {stand_below: 0.03}
    # Scaled to about unit variance: a small net does not learn without that.
    observation:
      history: [0, 1, 3]
      fill: first
      clip: 10
      terms:
        - {name: ang_vel, scale: 1.5}
        - {name: gravity, scale: 8, fields: [x, y]}
        - {name: joint_pos, scale: 5}
        - {name: joint_vel, scale: 0.3}
        - {name: last_action, scale: 1}
        - {name: clock, scale: 1.4, history: [0]}
        - {name: clock_cos, scale: 1.4, history: [0]}
        - name: commands
          history: [0]
          fields: [vx, vy, yaw_rate, frequency, body_height, pitch, roll, swing_height, stance_width,
                   stance_length]
          center: [0, 0, 0, 3, 0, 0, 0, 0.08, 0.28, 0.39]
          scale: [2, 3, 1.5, 1.5, 15, 5, 5, 20, 15, 15]
    commands:
      ranges:
        vx: [-1.0, 1.0]
        vy: [-0.6, 0.6]
        yaw_rate: [-1.5, 1.5]
        frequency: [2.0, 4.0]
        body_height: [-0.08, 0.03]
        pitch: [-0.25, 0.25]
        roll: [-0.2, 0.2]
        swing_height: [0.04, 0.14]
        stance_width: [0.2, 0.38]
        stance_length: [0.33, 0.45]
      defaults: {frequency: 3.0, swing_height: 0.07, stance_width: 0.28, stance_length: 0.39}
  noise: {ang_vel: 0.1, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
  privileged:
    lin_vel: [-0.5, 0.5]
    lin_vel_error: [-0.25, 0.25]
    body_height: [0.25, 0.33]
    foot_contact: [0, 1]
    foot_height: [0.02, 0.1]
    friction: [0.3, 1.2]
    payload: [-1, 5]
    delay: [0, 25]
    foot_torsion: [0, 0.025]
    foot_rolling: [0, 0.014]
  commands:
    interval_s: 4
    gait_shares: {trot: 2, pace: 1, bound: 1.7, pronk: 1}
    standing_share: 0.08
    zero_axis_share: 0.25
    default_share: 0.6
    margin: 1.5
    curriculum:
      vx: {limit: [-1.5, 2.0], bins: 7, reach: 0.5}
    thresholds: {tracking_lin_vel: 0.8, tracking_ang_vel: 0.6}
    growth: 0.005
  rewards:
    sigma: 0.02
    contact_smoothing: 0.04
    ramp_s: 35
    ramped: [action_smoothness_1, action_smoothness_2, torques, power, ang_vel_xy, feet_slip, stand_still]
    weights:
      tracking_lin_vel: 2.5
      tracking_ang_vel: 1.5
      lin_vel_error: -2.0
      ang_vel_error: -0.6
      tracking_contacts_shaped_force: -1.6
      missed_contacts: -1.0
      feet_clearance_cmd_linear: -30
      foot_placement: -3
      body_height: -40
      orientation_control: -4
      collision: -1
      dof_pos_limits: -5
      feet_slip: -0.05
      lin_vel_z: -0.1
      ang_vel_xy: -0.02
      action_smoothness_1: -0.1
      action_smoothness_2: -0.16
      torques: -1.0e-4
      power: -1.3e-3
      stand_still: -0.02
  randomization:
    friction: [0.3, 1.2]
    foot_torsion_m: [0, 0.025]
    foot_rolling_m: [0, 0.014]
    payload_kg: [-1, 5]
    com_offset_m: [-0.03, 0.03]
    motor_strength: [0.9, 1.1]
    motor_offset_rad: [-0.01, 0.01]
    kd_factor: [0.85, 1.15]
    joint_friction_nm: [0, 0.4]
    joint_damping: [0.02, 0.2]
    delay_ms: [0, 25]
    push_m_s: 0.6
    push_interval_s: 5.3
  episode:
    pose_factor: [0.85, 1.15]
    start_speed: 0.3
    min_height_m: 0.12
    max_tilt_rad: 1.0

network:
  actor: [192, 128]
  critic: [128, 128]
  activation: silu
  estimated: [lin_vel, foot_torsion, foot_rolling]
  critic_history: false
  mirror: true
  initial_std: 0.45

imitation:
  warm_start: {iterations: 5, cloning: {minibatches: 24}}

ppo:
  epochs: 2
  minibatches: 7
  gamma: 0.97
  gae_lambda: 0.9
  clip_value: false
  entropy_weight: 0.004
  optimizer: soap
  learning_rate: 2.0e-3
  steer: iteration
  target_kl: 0.04
  kl_halved_at: 250
  min_kl: 0.005
  average_over: 12

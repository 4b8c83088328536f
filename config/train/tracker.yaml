# A motion tracker, in about twelve minutes on one core.
extends: null
task: track
iterations: 460

env:
  count: 384
  substeps: 3
  motions:
    clips: [shipped]
    speeds: [0.85, 1.15]
    made_up: 250
    made_up_weight: 0.16
  tokens: {size: 24, levels: 32, encoder: [64]}
  policy:
    default_pose: [0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5]
    kp: 40
    kd: 1.0
    action_scale: 0.25
    action_clip: [-10, 10]
    observation:
      history: [0, 1, 3]
      future: [0, 2, 4, 8, 14]
      fill: first
      clip: 10
      terms:
        - {name: ang_vel, scale: 1.5}
        - {name: gravity, scale: 6, fields: [x, y]}
        - {name: joint_pos, scale: 4}
        - {name: joint_vel, scale: 0.3}
        - {name: last_action, scale: 0.8}
        - {name: reference_joint_pos, scale: 3.5, history: [0]}
        - {name: reference_gravity, scale: 6, history: [0]}
        - {name: reference_height, scale: 20, center: 0.3, history: [0]}
        - {name: reference_lin_vel, scale: 2, history: [0]}
        - {name: reference_ang_vel, scale: 1.2, history: [0]}
        - {name: reference_heading, scale: 6, clip: [-0.4, 0.4], history: [0]}
    commands: {ranges: {}}
  noise: {ang_vel: 0.1, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
  privileged:
    lin_vel: [-0.5, 0.5]
    lin_vel_error: [-0.25, 0.25]
    clip_joint_error: [-0.1, 0.1]
    clip_tilt_error: [-0.08, 0.08]
    clip_height_error: [-0.02, 0.02]
    foot_contact: [0, 1]
    friction: [0.3, 1.2]
    payload: [-1, 3]
    delay: [0, 25]
  rewards:
    ramp_s: 60
    ramped: [action_smoothness_2, torques]
    weights:
      alive: 5
      clip_joints: -7
      clip_lin_vel: -1.3
      clip_ang_vel: -0.12
      clip_tilt: -1.5
      clip_heading: -0.8
      clip_height: -3
      clip_contacts: -0.2
      collision: -0.1
      trunk_contact: -0.5
      action_smoothness_2: -0.06
      torques: -3.0e-5
  randomization:
    friction: [0.3, 1.2]
    payload_kg: [-1, 3]
    com_offset_m: [-0.02, 0.02]
    motor_strength: [0.9, 1.1]
    motor_offset_rad: [-0.01, 0.01]
    kd_factor: [0.85, 1.15]
    joint_friction_nm: [0, 0.4]
    joint_damping: [0.02, 0.2]
    foot_torsion_m: [0, 0.025]
    foot_rolling_m: [0, 0.014]
    delay_ms: [0, 25]
    push_m_s: 0.35
    push_interval_s: 5.3
  episode:
    pose_factor: [0.97, 1.03]
    start_speed: 0.15
    start_yaw_rad: 0.15

network:
  actor: [192, 128]
  critic: [128, 128]
  activation: silu
  estimated: [lin_vel]
  critic_history: false
  mirror: true
  initial_std: 0.3

imitation:
  warm_start: {iterations: 14}

ppo:
  epochs: 3
  minibatches: 6
  gamma: 0.96
  gae_lambda: 0.88
  clip_value: false
  entropy_weight: 0.002
  estimator_weight: 0.5
  optimizer: soap
  learning_rate: 2.0e-3
  steer: iteration
  target_kl: 0.04
  kl_halved_at: 330
  min_kl: 0.005
  average_over: 12

# From the back, a side or the belly to a stand, gently.
extends: null
task: get_up
iterations: 1000
workers: 1

env:
  count: 256
  substeps: 6
  self_collision: true
  policy:
    behaviour: get_up
    dt: 0.04
    default_pose: [0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55]
    # No target is over 0.5 rad from its joint. So a motor gives at most 15 N·m, and drives at most 7.5 rad/s.
    kp: 30
    kd: 2
    action_relative: true
    action_scale: 0.25
    action_clip: [-2, 2]
    observation:
      history: [0, 2]
      fill: first
      clip: 10
      terms:
        - {name: ang_vel, scale: 0.7}
        - {name: gravity, scale: 2}
        - {name: joint_pos, scale: 1.5}
        - {name: joint_vel, scale: 0.3, history: [0]}
        - {name: last_action, scale: 0.7, history: [0]}
    commands: {ranges: {}}
  noise: {ang_vel: 0.1, gravity: 0.03, joint_pos: 0.01, joint_vel: 0.5}
  privileged:
    lin_vel: [-0.5, 0.5]
    body_height: [0.0, 0.3]
    foot_contact: [0, 1]
    foot_height: [0.0, 0.3]
    friction: [0.3, 1.2]
    payload: [-1, 3]
  rewards:
    combine: sum
    body_height_m: 0.3
    ramp_s: 800
    ramped: [joint_overspeed, trunk_overspeed, trunk_impact, low_lidar, dof_vel, action_rate, torques]
    weights:
      upright: 3
      risen: 1.5
      posed: 1.5
      joint_overspeed: -0.05
      trunk_overspeed: -0.4
      trunk_impact: -0.005
      low_lidar: -8
      dof_pos_limits: -0.2
      dof_vel: -0.003
      action_rate: -0.01
      torques: -3.0e-4
  randomization:
    interval_s: 6
    friction: [0.3, 1.2]
    payload_kg: [-1, 3]
    com_offset_m: [-0.03, 0.03]
    motor_strength: [0.85, 1.1]
    motor_offset_rad: [-0.01, 0.01]
    kd_factor: [0.85, 1.1]
    joint_friction_nm: {hip: [0, 0.5], thigh: [0, 0.5], calf: [0.1, 1.2]}
    joint_damping: [0.02, 0.2]
    delay_ms: [0, 25]
  commands: {interval_s: 6}
  episode:
    length_s: 6
    pose_factor: [0.8, 1.2]
    start_speed: 0.2

network:
  actor: [192, 128]
  critic: [192, 128]
  activation: silu
  critic_history: false
  mirror: true
  initial_std: 1.0

ppo:
  epochs: 4
  minibatches: 4
  gamma: 0.98
  gae_lambda: 0.92
  clip_value: false
  entropy_weight: 0.003
  optimizer: soap
  learning_rate: 2.0e-3
  steer: iteration
  target_kl: 0.04
  kl_halved_at: 600
  min_kl: 0.008
  average_over: 12

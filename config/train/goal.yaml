# Walk to a point and face a heading, on top of the shipped tracker, in two minutes on one core.
extends: null
task: goal
iterations: 114

env:
  count: 256
  substeps: 3
  transform: {tracker: tracker, mode: residual, residual: after, scale: 0.5}
  policy:
    # From here to last_action, all is as the tracker has it.
    default_pose: [0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5]
    kp: 40
    kd: 1.0
    action_scale: 0.25
    action_clip: [-10, 10]
    observation:
      history: [0, 1, 3]
      fill: first
      clip: 10
      terms:
        - {name: ang_vel, scale: 1.5}
        - {name: gravity, scale: 6, fields: [x, y]}
        - {name: joint_pos, scale: 4}
        - {name: joint_vel, scale: 0.3}
        - {name: last_action, scale: 0.8}
        - {name: clock, scale: 1.4, history: [0]}
        - {name: clock_cos, scale: 1.4, history: [0]}
        - {name: commands, scale: [4, 4, 2], history: [0]}
    gait: {stand_below: 0.03}
    commands:
      ranges: {vx: [-0.7, 0.7], vy: [-0.7, 0.7], yaw_rate: [-1.2, 1.2]}
      together: {budget: 1.5}  # It falls with all three at their ends.
      defaults: {frequency: 2.5, swing_height: 0.06, stance_width: 0.28, stance_length: 0.39}
  commands:
    gait_shares: {trot: 1}
  noise: {ang_vel: 0.1, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
  privileged:
    lin_vel: [-0.5, 0.5]
    lin_vel_error: [-0.25, 0.25]
    body_height: [0.25, 0.33]
    foot_contact: [0, 1]
    friction: [0.3, 1.2]
    payload: [-1, 3]
    delay: [0, 25]
  # The gait's terms are for the modes that have no base clip to give them one.
  rewards:
    contact_smoothing: 0.04
    body_height_m: 0.31
    weights:
      tracking_lin_vel: 2.5
      tracking_ang_vel: 1.5
      lin_vel_error: -2.0
      ang_vel_error: -0.6
      distance: -0.1
      tracking_contacts_shaped_force: -0.8
      missed_contacts: -0.5
      feet_clearance_cmd_linear: -15
      body_height: -40
      orientation: -4
      collision: -1
      ang_vel_xy: -0.01
      action_smoothness_2: -0.02
      torques: -5.0e-5
      stand_still: -0.01
  randomization:
    friction: [0.3, 1.2]
    payload_kg: [-1, 3]
    motor_strength: [0.9, 1.1]
    joint_friction_nm: [0, 0.4]
    joint_damping: [0.02, 0.2]
    foot_torsion_m: [0, 0.025]
    foot_rolling_m: [0, 0.014]
    delay_ms: [0, 25]
  episode:
    length_s: 5
    pose_factor: [0.9, 1.1]
    start_speed: 0.2
    min_height_m: 0.14
    max_tilt_rad: 0.8

network:
  actor: [128, 64]
  critic: [128, 64]
  activation: silu
  critic_history: false
  mirror: true
  initial_std: 0.4

ppo:
  epochs: 3
  minibatches: 6
  gamma: 0.97
  gae_lambda: 0.9
  clip_value: false
  entropy_weight: 0.0
  optimizer: soap
  learning_rate: 2.0e-3
  steer: iteration
  target_kl: 0.05
  average_over: 8

evaluation: {every: 114, seconds: 5, env: {count: 256}}

# Walk These Ways (Margolis and Agrawal, 2022) with the values of its Go2 ports. It needs a GPU.
extends: null
backend: warp
iterations: 30000
checkpoint_s: 300

env:
  count: 4096
  self_collision: true
  policy:
    joint_names: [FL_hip, FL_thigh, FL_calf, FR_hip, FR_thigh, FR_calf,
                  RL_hip, RL_thigh, RL_calf, RR_hip, RR_thigh, RR_calf]
    default_pose: [0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1.0, -1.5, -0.1, 1.0, -1.5]
    kp: 25
    kd: 0.6
    # The hips move half as far.
    action_scale: [0.125, 0.25, 0.25, 0.125, 0.25, 0.25, 0.125, 0.25, 0.25, 0.125, 0.25, 0.25]
    action_clip: [-10, 10]
    observation:
      history: [29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15,
                14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]
      terms:
        - {name: gravity}
        - name: commands
          fields: [vx, vy, yaw_rate, body_height, frequency, phase, offset, bound, duty, swing_height,
                   pitch, roll, stance_width, stance_length, aux]
          scale: [2, 2, 0.25, 2, 1, 1, 1, 1, 1, 0.15, 0.3, 0.3, 1, 1, 1]
        - {name: joint_pos}
        - {name: joint_vel, scale: 0.05}
        - {name: last_action}
        - {name: second_last_action}
        - {name: clock, fields: [FL, FR, RL, RR]}
    commands:
      ranges:
        vx: [-1, 1]
        vy: [-0.6, 0.6]
        yaw_rate: [-1, 1]
        body_height: [-0.25, 0.15]
        frequency: [2, 4]
        swing_height: [0.03, 0.35]
        pitch: [-0.4, 0.4]
        stance_width: [0.10, 0.45]
        stance_length: [0.35, 0.45]
        aux: [0, 0.01]
      defaults: {frequency: 3, swing_height: 0.08, stance_width: 0.33, stance_length: 0.40}
  noise: {gravity: 0.05, joint_pos: 0.01, joint_vel: 1.5}
  privileged: {friction: [0, 1], restitution: [0, 1]}
  commands:
    gait_shares: {trot: 1, pace: 1, bound: 1, pronk: 1}
    zero_below_m_s: 0.2
    curriculum:
      vx: {limit: [-5, 5], bins: 21, reach: 0.55}
      yaw_rate: {limit: [-5, 5], bins: 21, reach: 0.55}
    thresholds:
      tracking_lin_vel: 0.8
      tracking_ang_vel: 0.7
      tracking_contacts_shaped_force: 0.9
      tracking_contacts_shaped_vel: 0.9
  rewards:
    weights:
      tracking_lin_vel: 1.0
      tracking_ang_vel: 0.5
      tracking_contacts_shaped_force: -4
      tracking_contacts_shaped_vel: -4
      body_height: -10
      orientation_control: -5
      raibert_heuristic: -10
      feet_clearance_cmd_linear: -30
      feet_slip: -0.04
      collision: -5
      dof_pos_limits: -10
      action_smoothness_1: -0.1
      action_smoothness_2: -0.1
      action_rate: -0.01
      torques: -1.0e-4
      dof_vel: -1.0e-4
      dof_acc: -2.5e-7
      lin_vel_z: -0.02
      ang_vel_xy: -0.001
  randomization:
    friction: [0.1, 3.0]
    ground_friction: 1.0
    restitution: [0, 0.4]
    payload_kg: [-1, 3]
    motor_strength: [0.9, 1.1]
    motor_offset_rad: [-0.02, 0.02]
    delay_ms: 30
    gravity_m_s2: [-1, 1]

network:
  actor: [512, 256, 128]
  critic: [512, 256, 128]
  estimator: [256, 128]
  estimated: [friction, restitution]

format_version: 1
dt: 0.02
joint_names: [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint, RR_hip_joint,
  RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
default_pose: [0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55]
kp: [30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0]
kd: [0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8]
action_scale: [0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25]
action_clip: [-6.0, 6.0]
observation:
  terms:
  - name: ang_vel
    scale: [1.5]
    center: [0.0]
  - name: gravity
    scale: [8.0]
    center: [0.0]
    fields: [x, y]
  - name: joint_pos
    scale: [5.0]
    center: [0.0]
  - name: joint_vel
    scale: [0.3]
    center: [0.0]
  - name: last_action
    scale: [1.0]
    center: [0.0]
  - name: clock
    scale: [1.4]
    center: [0.0]
    history: [0]
  - name: clock_cos
    scale: [1.4]
    center: [0.0]
    history: [0]
  - name: commands
    scale: [2.0, 3.0, 1.5, 1.5, 15.0, 5.0, 5.0, 20.0, 15.0, 15.0]
    center: [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.08, 0.28, 0.39]
    fields: [vx, vy, yaw_rate, frequency, body_height, pitch, roll, swing_height, stance_width, stance_length]
    history: [0]
  history: [0, 1, 3]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false, stand_below: 0.03}
commands:
  ranges:
    vx: [-1.5, 1.5]
    vy: [-0.6, 0.6]
    yaw_rate: [-1.5, 1.5]
    frequency: [2.0, 4.0]
    body_height: [-0.08, 0.03]
    pitch: [-0.25, 0.25]
    roll: [-0.2, 0.2]
    swing_height: [0.04, 0.14]
    stance_width: [0.2, 0.38]
    stance_length: [0.33, 0.45]
  gaits: [trot, pace, bound, pronk]
  defaults: {frequency: 3.0, swing_height: 0.07, stance_width: 0.28, stance_length: 0.39}
  defaults_by_speed: {}
  timings: {}
kp_boost: 1.0
origin:
  made_by: go2 train 0.1.0
  config: quick
  seed: 1
  commit: a7bd1e5d3399
  backend: mujoco
  workers: 2
  iterations: 261
  samples: 4810752
  training_s: 581.57
  core_hours: 0.1926
  diverged: 0
  network:
    actor: [192, 128]
    critic: [128, 128]
    activation: silu
    estimated: [lin_vel]
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.45
  action_std: [0.2517, 0.2993, 0.2941, 0.2517, 0.2993, 0.2941, 0.2356, 0.2613, 0.2996, 0.2356, 0.2613, 0.2996]

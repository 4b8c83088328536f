format_version: 1
dt: 0.02
joint_names: [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint, RR_hip_joint,
  RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
default_pose: [0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5, 0.0, 0.8, -1.5]
kp: [40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0, 40.0]
kd: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
action_scale: [0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25]
action_clip: [-10.0, 10.0]
observation:
  terms:
  - name: ang_vel
    scale: [1.5]
    center: [0.0]
  - name: gravity
    scale: [6.0]
    center: [0.0]
    fields: [x, y]
  - name: joint_pos
    scale: [4.0]
    center: [0.0]
  - name: joint_vel
    scale: [0.3]
    center: [0.0]
  - name: last_action
    scale: [0.8]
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
    scale: [4.0, 4.0, 2.0]
    center: [0.0]
    history: [0]
  history: [0, 1, 3]
  future: [0]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false, stand_below: 0.03}
commands:
  ranges:
    vx: [-0.7, 0.7]
    vy: [-0.7, 0.7]
    yaw_rate: [-1.2, 1.2]
  gaits: []
  together: {budget: 1.5}
  defaults: {frequency: 2.5, swing_height: 0.06, stance_width: 0.28, stance_length: 0.39}
  defaults_by_speed: {}
  timings: {}
kp_boost: 1.0
origin:
  made_by: go2 train 0.1.0
  config: goal
  task: goal
  seed: 1
  commit: f2abc39c29f1-dirty
  backend: mujoco
  workers: 1
  iterations: 114
  samples: 700416
  training_s: 511.61
  core_hours: 0.0263
  diverged: 0
  network:
    actor: [128, 64]
    critic: [128, 64]
    activation: silu
    estimated: []
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.4
  action_std: [0.2156, 0.2176, 0.2257, 0.2493, 0.2582, 0.2869, 0.279, 0.2486, 0.2209, 0.2395, 0.276, 0.2539, 0.2539,
    0.276, 0.2395, 0.2209, 0.2486, 0.279, 0.2869, 0.2582, 0.2493, 0.2257, 0.2176, 0.2156]
  transform:
    tracker: tracker
    mode: residual
    residual: after
    scale: 0.5
    clip: 5.0
    base: null
    teacher: null
    teacher_share: 0.5
    primitives: {}
    tracker_sha256: 34bc0140f35f8022544a01c94fd0439e8f3a4bffed77f559434cb0e22d8895b9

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
  - name: reference_joint_pos
    scale: [3.5]
    center: [0.0]
    history: [0]
  - name: reference_gravity
    scale: [6.0]
    center: [0.0]
    history: [0]
  - name: reference_height
    scale: [20.0]
    center: [0.3]
    history: [0]
  - name: reference_lin_vel
    scale: [2.0]
    center: [0.0]
    history: [0]
  - name: reference_ang_vel
    scale: [1.2]
    center: [0.0]
    history: [0]
  - name: reference_heading
    scale: [6.0]
    center: [0.0]
    clip: [-0.4, 0.4]
    history: [0]
  history: [0, 1, 3]
  future: [0, 2, 4, 8, 14]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false}
commands:
  ranges: {}
  gaits: []
  defaults: {}
  defaults_by_speed: {}
  timings: {}
kp_boost: 1.0
origin:
  made_by: go2 train 0.1.0
  config: tracker
  task: track
  seed: 0
  commit: unknown
  backend: mujoco
  workers: 1
  iterations: 458
  samples: 4220928
  training_s: 2309.47
  core_hours: 0.188
  diverged: 0
  network:
    actor: [192, 128]
    critic: [128, 128]
    activation: silu
    estimated: [lin_vel]
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.3
  action_std: [0.095, 0.1195, 0.1075, 0.095, 0.1195, 0.1075, 0.0935, 0.1163, 0.109, 0.0935, 0.1163, 0.109]
  motions:
    clips: [shipped]
    speeds: [0.85, 1.15]
    mirror: true
    made_up: 250
    made_up_weight: 0.16
    adaptive: true
    lost_joints_rad: 0.35
    lost_height_m: 0.12
    lost_tilt_rad: 0.45
  tokens:
    size: 24
    levels: 32
    encoder: [64]

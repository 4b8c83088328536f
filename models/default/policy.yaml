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
  history: [0, 1, 3, 6]
  future: [0]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false, stand_below: 0.03}
commands:
  ranges:
    vx: [-1.5, 2.0]
    vy: [-0.6, 0.6]
    yaw_rate: [-1.5, 1.5]
    frequency: [2.0, 4.0]
    body_height: [-0.08, 0.04]
    pitch: [-0.3, 0.3]
    roll: [-0.2, 0.2]
    swing_height: [0.04, 0.16]
    stance_width: [0.2, 0.38]
    stance_length: [0.33, 0.45]
  gaits: [trot, pace, bound, pronk]
  defaults: {frequency: 3.25, swing_height: 0.04, stance_width: 0.28, stance_length: 0.39, body_height: 0.04}
  defaults_by_speed: {}
  timings: {}
kp_boost: 1.0
origin:
  made_by: go2 train 0.1.0
  config: default
  task: walk
  seed: 5
  commit: 95bff4310806-dirty
  backend: mujoco
  workers: 1
  iterations: 259
  samples: 6365184
  training_s: 1037.12
  core_hours: 0.277
  diverged: 0
  fine_tuned_from:
    made_by: go2 train 0.1.0
    config: default
    task: walk
    seed: 1
    commit: 6249cd84a8b4-dirty
    backend: mujoco
    workers: 2
    iterations: 2686
    samples: 55867392
    training_s: 7347.42
    core_hours: 1.9287
    diverged: 0
    network:
      actor: [256, 128]
      critic: [192, 128]
      activation: silu
      estimated: [lin_vel, foot_torsion, foot_rolling]
      estimator: null
      critic_history: false
      mirror: true
      initial_std: 0.45
  network:
    actor: [256, 128]
    critic: [192, 128]
    activation: silu
    estimated: [lin_vel, foot_torsion, foot_rolling]
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.45
  action_std: [0.1285, 0.166, 0.1484, 0.1285, 0.166, 0.1484, 0.1189, 0.1355, 0.1503, 0.1189, 0.1355, 0.1503]

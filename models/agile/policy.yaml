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
    vx: [-1.5, 3.5]
    vy: [-0.6, 0.6]
    yaw_rate: [-1.5, 1.5]
  gaits: [trot]
  defaults: {frequency: 3.0, swing_height: 0.05, stance_width: 0.28, stance_length: 0.39, body_height: 0.05}
  defaults_by_speed:
    frequency:
    - [1.0, 2.5]
    - [3.5, 3.6]
    duty:
    - [1.0, 0.5]
    - [3.5, 0.36]
    swing_height:
    - [1.0, 0.17]
    - [2.0, 0.09]
  timings: {}
kp_boost: 1.0
origin:
  made_by: go2 train 0.1.0
  config: agile
  task: walk
  seed: 6
  commit: 46b66c6b6e78-dirty
  backend: mujoco
  workers: 1
  iterations: 949
  samples: 17491968
  training_s: 5499.94
  core_hours: 1.4623
  diverged: 0
  fine_tuned_from:
    made_by: go2 train 0.1.0
    config: agile
    task: walk
    seed: 2
    commit: 94cb86b0644f-dirty
    backend: mujoco
    workers: 1
    iterations: 1091
    samples: 20109312
    training_s: 5548.6
    core_hours: 1.1874
    diverged: 0
    fine_tuned_from:
      made_by: go2 train 0.1.0
      config: default
      task: walk
      seed: 1
      commit: 2b6f90c69c95-dirty
      backend: mujoco
      workers: 1
      iterations: 481
      samples: 8865792
      training_s: 973.4
      core_hours: 0.3093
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
  network:
    actor: [256, 128]
    critic: [192, 128]
    activation: silu
    estimated: [lin_vel, foot_torsion, foot_rolling]
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.45
  action_std: [0.2282, 0.2529, 0.2621, 0.2282, 0.2529, 0.2621, 0.2083, 0.2384, 0.2795, 0.2083, 0.2384, 0.2795]

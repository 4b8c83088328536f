extends: null
format_version: 1
name: quick
seed: 0
backend: mujoco
device: auto
workers: 1
minutes: null
iterations: 2
checkpoint_s: 60.0
env:
  count: 4
  substeps: 3
  self_collision: false
  policy:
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
        clip: null
        fields: null
        points: null
        history: null
      - name: gravity
        scale: [8.0]
        center: [0.0]
        clip: null
        fields: [x, y]
        points: null
        history: null
      - name: joint_pos
        scale: [5.0]
        center: [0.0]
        clip: null
        fields: null
        points: null
        history: null
      - name: joint_vel
        scale: [0.3]
        center: [0.0]
        clip: null
        fields: null
        points: null
        history: null
      - name: last_action
        scale: [1.0]
        center: [0.0]
        clip: null
        fields: null
        points: null
        history: null
      - name: clock
        scale: [1.4]
        center: [0.0]
        clip: null
        fields: null
        points: null
        history: [0]
      - name: clock_cos
        scale: [1.4]
        center: [0.0]
        clip: null
        fields: null
        points: null
        history: [0]
      - name: commands
        scale: [2.0, 3.0, 1.5, 1.5, 15.0, 5.0, 5.0, 20.0, 15.0, 15.0]
        center: [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 0.08, 0.28, 0.39]
        clip: null
        fields: [vx, vy, yaw_rate, frequency, body_height, pitch, roll, swing_height, stance_width, stance_length]
        points: null
        history: [0]
      history: [0]
      layout: frame
      fill: first
      clip: 10.0
    gait: {pacing_offset: false, stand_below: 0.03}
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
      gaits: []
      defaults: {frequency: 3.0, swing_height: 0.07, stance_width: 0.28, stance_length: 0.39}
      defaults_by_speed: {}
      timings: {}
  noise: {ang_vel: 0.1, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
  privileged:
    lin_vel: [-0.5, 0.5]
    lin_vel_error: [-0.25, 0.25]
    body_height: [0.25, 0.33]
    foot_contact: [0.0, 1.0]
    foot_height: [0.02, 0.1]
    friction: [0.3, 1.2]
    payload: [-1.0, 5.0]
    delay: [0.0, 25.0]
  commands:
    interval_s: 4.0
    gait_mode: gaitwise
    gait_shares: {trot: 2.0, pace: 1.0, bound: 1.0, pronk: 1.0}
    binary_phases: true
    zero_below_m_s: 0.0
    standing_share: 0.08
    zero_axis_share: 0.25
    default_share: 0.6
    curriculum:
      vx:
        limit: [-1.5, 2.0]
        bins: 7
        reach: 0.5
    thresholds: {tracking_lin_vel: 0.8, tracking_ang_vel: 0.6}
    growth: 0.005
  rewards:
    weights: {tracking_lin_vel: 2.5, tracking_ang_vel: 1.5, lin_vel_error: -2.0, ang_vel_error: -0.6, tracking_contacts_shaped_force: -1.2,
      missed_contacts: -0.8, feet_clearance_cmd_linear: -30.0, foot_placement: -3.0, body_height: -40.0, orientation_control: -4.0,
      collision: -1.0, dof_pos_limits: -5.0, feet_slip: -0.05, lin_vel_z: -0.1, ang_vel_xy: -0.02, action_smoothness_1: -0.1,
      action_smoothness_2: -0.05, torques: -0.0001, power: -0.001, stand_still: -0.02}
    combine: exponential
    sigma: 0.02
    termination: 0.0
    ramped: [action_smoothness_1, action_smoothness_2, torques, power, ang_vel_xy, feet_slip, stand_still]
    ramp_s: 60.0
    tracking_sigma: 0.25
    force_sigma: 100.0
    foot_speed_sigma: 10.0
    contact_smoothing: 0.04
    body_height_m: 0.3
    soft_limit: 0.9
    max_foot_force_n: 100.0
  motors: {curve: true, net: null}
  randomization:
    interval_s: 4.0
    friction: [0.3, 1.2]
    ground_friction: null
    restitution: [0.0, 0.0]
    payload_kg: [-1.0, 5.0]
    com_offset_m: [-0.03, 0.03]
    redraw_bodies: false
    motor_strength: [0.9, 1.1]
    motor_offset_rad: [-0.01, 0.01]
    kp_factor: [1.0, 1.0]
    kd_factor: [0.85, 1.15]
    joint_friction_nm: [0.0, 0.4]
    joint_damping: [0.02, 0.2]
    delay_ms: [0.0, 25.0]
    gravity_m_s2: [0.0, 0.0]
    gravity_interval_s: 8.0
    gravity_share: 0.99
    push_m_s: 0.6
    push_interval_s: 5.3
    dynamics: {format_version: 1, delay_ms: null, joint_friction_nm: null, joint_damping: null, motor_strength: null,
      payload_kg: null, com_offset_m: null, floor_friction: null}
    spread: 0.1
  episode:
    length_s: 20.0
    start_height_m: 0.34
    pose_factor: [0.85, 1.15]
    start_yaw_rad: 3.141592653589793
    start_speed: 0.3
    min_height_m: 0.12
    max_tilt_rad: 1.0
  terrain:
    kind: plane
    seed: 0
    shares: {flat: 1.0, rough: 1.0, slope_up: 1.0, slope_down: 1.0, stairs_up: 1.0, stairs_down: 1.0, obstacles: 1.0}
    variants: 1
    levels: 8
    start_levels: [0, 0]
    curriculum: true
    promote_above: 0.7
    demote_below: 0.4
    teleport: tile
    tile_m: 6.0
    cell_m: 0.1
    start_within_m: 0.25
    rough_m: [0.01, 0.08]
    slope: [0.05, 0.4]
    step_m: [0.02, 0.16]
    tread_m: 0.3
    obstacle_m: [0.02, 0.16]
    scan_points: [17, 11]
    scan_spacing_m: 0.1
network:
  actor: [4]
  critic: [4]
  activation: silu
  estimated: [lin_vel]
  estimator: [4]
  critic_history: false
  mirror: true
  initial_std: 0.45
ppo:
  steps: 6
  epochs: 3
  minibatches: 6
  gamma: 0.97
  gae_lambda: 0.9
  clip: 0.2
  clip_value: false
  value_weight: 1.0
  entropy_weight: 0.004
  estimator_weight: 1.0
  estimator_rate: 0.001
  max_gradient_norm: 1.0
  optimizer: soap
  learning_rate: 0.002
  rate_limits: [1.0e-05, 0.01]
  steer: iteration
  target_kl: 0.04
  kl_halved_at: 250
  min_kl: 0.005
  average_over: 12
  guided: 1
  critic_first: 15
evaluation:
  every: null
  seconds: 10.0
  env: {count: 64}
  video: false

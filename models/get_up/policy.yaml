format_version: 1
dt: 0.04
joint_names: [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint, RR_hip_joint,
  RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
default_pose: [0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55]
kp: [30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0, 30.0]
kd: [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0]
action_scale: [0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25, 0.25]
action_clip: [-2.0, 2.0]
action_relative: true
observation:
  terms:
  - name: ang_vel
    scale: [0.7]
    center: [0.0]
  - name: gravity
    scale: [2.0]
    center: [0.0]
  - name: joint_pos
    scale: [1.5]
    center: [0.0]
  - name: joint_vel
    scale: [0.3]
    center: [0.0]
    history: [0]
  - name: last_action
    scale: [0.7]
    center: [0.0]
    history: [0]
  history: [0, 2]
  future: [0]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false}
commands:
  ranges: {}
  gaits: [trot, pace, bound, pronk]
  defaults: {}
  defaults_by_speed: {}
  timings: {}
sources: {}
behaviour: get_up
kp_boost: 1.0
plugins: {}
origin:
  made_by: go2 train 0.1.0
  config: get_up
  task: get_up
  seed: 0
  commit: fe48cd986107
  backend: mujoco
  workers: 1
  iterations: 1000
  samples: 6144000
  training_s: 1058.14
  core_hours: 0.3482
  diverged: 0
  network:
    actor: [192, 128]
    critic: [192, 128]
    activation: silu
    estimated: []
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 1.0
  resolved_config:
    format_version: 1
    name: get_up
    plugins: []
    minutes: null
    iterations: 1000
    checkpoint_s: 60.0
    task: get_up
    env:
      count: 256
      substeps: 6
      self_collision: true
      policy:
        commands:
          ranges: {}
          gaits: []
          defaults: {}
          defaults_by_speed: {}
          timings: {}
      noise: {ang_vel: 0.1, gravity: 0.03, joint_pos: 0.01, joint_vel: 0.5}
      privileged:
        lin_vel: [-0.5, 0.5]
        body_height: [0.0, 0.3]
        foot_contact: [0.0, 1.0]
        foot_height: [0.0, 0.3]
        friction: [0.3, 1.2]
        payload: [-1.0, 3.0]
      commands:
        interval_s: 6.0
        gait_mode: gaitwise
        gait_shares: {trot: 1.0, pace: 1.0, bound: 1.0, pronk: 1.0}
        binary_phases: true
        zero_below_m_s: 0.0
        standing_share: 0.0
        zero_axis_share: 0.0
        default_share: 0.0
        curriculum: {}
        thresholds: {}
        growth: 0.2
      rewards:
        weights: {upright: 3.0, risen: 1.5, posed: 1.5, joint_overspeed: -0.05, trunk_overspeed: -0.4, trunk_impact: -0.005,
          low_lidar: -8.0, dof_pos_limits: -0.2, dof_vel: -0.003, action_rate: -0.01, torques: -0.0003}
        params: {}
        combine: sum
        sigma: 0.02
        termination: 0.0
        ramped: [joint_overspeed, trunk_overspeed, trunk_impact, low_lidar, dof_vel, action_rate, torques]
        ramp_s: 800.0
        tracking_sigma: 0.25
        force_sigma: 100.0
        foot_speed_sigma: 10.0
        contact_smoothing: 0.07
        body_height_m: 0.3
        soft_limit: 0.9
        max_foot_force_n: 100.0
        power_scale_w: 30.0
      motors: {curve: true, net: null}
      randomization:
        interval_s: 6.0
        friction: [0.3, 1.2]
        ground_friction: null
        foot_torsion_m: [0.0, 0.0]
        foot_rolling_m: [0.0, 0.0]
        restitution: [0.0, 0.0]
        payload_kg: [-1.0, 3.0]
        com_offset_m: [-0.03, 0.03]
        redraw_bodies: false
        motor_strength: [0.85, 1.1]
        motor_offset_rad: [-0.01, 0.01]
        kp_factor: [1.0, 1.0]
        kd_factor: [0.85, 1.1]
        joint_friction_nm:
          hip: [0.0, 0.5]
          thigh: [0.0, 0.5]
          calf: [0.1, 1.2]
        joint_damping: [0.02, 0.2]
        delay_ms: [0.0, 25.0]
        gravity_m_s2: [0.0, 0.0]
        gravity_interval_s: 8.0
        gravity_share: 0.99
        push_m_s: 0.0
        push_ramp_s: 0.0
        push_interval_s: 15.0
        dynamics:
          format_version: 1
          delay_ms: null
          joint_friction_nm: null
          joint_damping: null
          rotor_inertia_kg_m2: null
          motor_strength: null
          payloads: []
          payload_kg: null
          com_offset_m: null
          floor_friction: null
        spread: 0.1
      episode:
        length_s: 6.0
        start_height_m: 0.34
        pose_factor: [0.8, 1.2]
        start_yaw_rad: 3.141592653589793
        start_speed: 0.2
        min_height_m: 0.05
        max_tilt_rad: 3.141592653589793
      terminations: {}
      terrain:
        kind: plane
        seed: 0
        shares: {flat: 1.0, rough: 1.0, slope_up: 1.0, slope_down: 1.0, stairs_up: 1.0, stairs_down: 1.0, obstacles: 1.0}
        variants: 1
        levels: 8
        start_levels: [0, 0]
        center_span: null
        curriculum: true
        promote_above: 0.7
        demote_below: 0.4
        teleport: tile
        tile_m: 6.0
        cell_m: 0.1
        start_within_m: 0.25
        max_speed_m_s: null
        max_push_m_s: null
        rough_m: [0.01, 0.08]
        slope: [0.05, 0.4]
        step_m: [0.02, 0.16]
        tread_m: 0.3
        obstacle_m: [0.02, 0.16]
        scan_points: [17, 11]
        scan_spacing_m: 0.1
      falls: {drops: 6, settle_s: 1.6, tumbling_share: 0.2, standing_share: 0.05}
    network:
      actor: [192, 128]
      critic: [192, 128]
      activation: silu
      estimated: []
      estimator: null
      critic_history: false
      mirror: true
      initial_std: 1.0
    ppo:
      steps: 24
      epochs: 4
      minibatches: 4
      gamma: 0.98
      gae_lambda: 0.92
      clip: 0.2
      clip_value: false
      value_weight: 1.0
      entropy_weight: 0.003
      estimator_weight: 1.0
      estimator_rate: 0.001
      max_gradient_norm: 1.0
      optimizer: soap
      learning_rate: 0.002
      rate_limits: [1.0e-05, 0.01]
      steer: iteration
      target_kl: 0.04
      kl_halved_at: 600
      min_kl: 0.008
      min_critic_rate: 0.0
      average_over: 12
      guided: 0
      cloning: null
      critic_first: 15
  action_std: [0.233, 0.2565, 0.2614, 0.233, 0.2565, 0.2614, 0.2248, 0.2288, 0.2698, 0.2248, 0.2288, 0.2698]
  postures_followed: {}

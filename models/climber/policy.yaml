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
  - name: height_scan
    scale: [5.0]
    center: [0.33]
    clip: [-0.3, 1.0]
    history: [0]
  history: [0, 1, 3, 6]
  future: [0]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false, stand_below: 0.03}
commands:
  ranges:
    vx: [-1.0, 1.5]
    vy: [-0.6, 0.6]
    yaw_rate: [-1.5, 1.5]
  gaits: [trot]
  defaults: {frequency: 2.4, swing_height: 0.09, stance_width: 0.28, stance_length: 0.39, body_height: 0.04}
  defaults_by_speed:
    frequency:
    - [0.8, 2.4]
    - [1.5, 2.8]
  timings: {}
  yaw_trim_per_s: 3.0
sources:
  height_scan:
    shape: [18, 5]
    geometry:
      x_m: [-0.42, -0.35, -0.28, -0.21, -0.14, -0.07, 0.0, 0.07, 0.14, 0.21, 0.28, 0.35, 0.42, 0.49, 0.56, 0.63,
        0.7, 0.77]
      y_m: [-0.28, -0.14, 0.0, 0.14, 0.28]
    max_age_s: 0.5
tilt_limit_rad: 1.1
kp_boost: 1.0
plugins: {}
origin:
  made_by: go2 train 0.1.0
  config: perceptive
  task: walk
  seed: 12
  commit: 246fd7a8f47b-dirty
  backend: mujoco
  workers: 1
  iterations: 1728
  samples: 31850496
  training_s: 8039.77
  core_hours: 2.093
  diverged: 0
  fine_tuned_from:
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
  network:
    actor: [320, 160]
    critic: [256, 128]
    activation: silu
    estimated: [lin_vel, foot_torsion, foot_rolling]
    estimator: null
    critic_history: false
    mirror: true
    initial_std: 0.45
  resolved_config:
    format_version: 1
    name: perceptive
    plugins: []
    minutes: null
    iterations: 3000
    checkpoint_s: 60.0
    task: walk
    env:
      count: 768
      substeps: 3
      self_collision: false
      policy:
        commands:
          ranges:
            vx: [-1.0, 1.5]
            vy: [-0.6, 0.6]
            yaw_rate: [-1.5, 1.5]
          gaits: []
          defaults: {frequency: 2.4, swing_height: 0.09, stance_width: 0.28, stance_length: 0.39, body_height: 0.04}
          defaults_by_speed:
            frequency:
            - [0.8, 2.4]
            - [1.5, 2.8]
          timings: {}
          yaw_trim_per_s: 3.0
      noise: {ang_vel: 0.06, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5, height_scan: 0.01}
      privileged:
        lin_vel: [-1.0, 1.0]
        lin_vel_error: [-0.5, 0.5]
        body_height: [0.25, 0.33]
        foot_contact: [0.0, 1.0]
        foot_height: [0.02, 0.1]
        friction: [0.3, 1.2]
        payload: [-1.0, 5.0]
        delay: [0.0, 40.0]
        foot_torsion: [0.0, 0.025]
        foot_rolling: [0.0, 0.014]
        height_scan: [0.15, 0.45]
        eased: [0.0, 1.0]
      commands:
        interval_s: 5.0
        gait_mode: gaitwise
        gait_shares: {trot: 1.0, pace: 0.0, bound: 0.0, pronk: 0.0}
        binary_phases: true
        zero_below_m_s: 0.0
        standing_share: 0.15
        zero_axis_share: 0.35
        small_share: 0.1
        default_share: 0.55
        curriculum:
          vx:
            limit: [-1.0, 1.5]
            bins: 5
            reach: 0.5
        thresholds: {tracking_lin_vel: 0.55, tracking_ang_vel: 0.5}
        growth: 0.005
      rewards:
        weights: {tracking_lin_vel: 3.5, tracking_ang_vel: 0.7, lin_vel_error: -6.0, ang_vel_error: -1.5, tracking_contacts_shaped_force: -3.0,
          missed_contacts: -1.5, feet_clearance_cmd_linear: -70.0, foot_placement: -3.0, body_height: -100.0, orientation_control: -15.0,
          collision: -0.4, dof_pos_limits: -5.0, feet_slip: -0.08, lin_vel_z: -0.05, ang_vel_xy: -0.03, action_smoothness_1: -0.14,
          action_smoothness_2: -0.7, torques: -0.0001, power: 0.0, stand_still: -0.06, swing_apex: -100.0, stance: 0.0,
          feet_impact_vel: -0.2, log_power: 0.0, mean_power: -0.005, step_clearance: -30.0, feet_stumble: -0.8,
          chin_clearance: -25.0, creep_error: -10.0}
        eased: {swing_apex: 0.0, feet_clearance_cmd_linear: -12.0, missed_contacts: -0.7, tracking_contacts_shaped_force: -1.2,
          orientation_control: -0.6, body_height: -30.0, lin_vel_error: -4.0, mean_power: -0.0025, creep_error: 0.0}
        eased_for_s: 1.0
        eased_above_m_s: null
        params: {}
        combine: exponential
        sigma: 0.07
        termination: -70.0
        ramped: [action_smoothness_1, action_smoothness_2, torques, log_power, ang_vel_xy, feet_slip, stand_still,
          foot_placement, stance, orientation_control, body_height]
        ramp_s: 0.0
        tracking_sigma: 0.25
        force_sigma: 100.0
        foot_speed_sigma: 10.0
        contact_smoothing: 0.04
        body_height_m: 0.3
        soft_limit: 0.9
        max_foot_force_n: 100.0
        power_scale_w: 5.0
      motors: {curve: true, net: null}
      randomization:
        interval_s: 4.0
        friction: [0.4, 1.2]
        ground_friction: null
        foot_torsion_m: [0.0, 0.025]
        foot_rolling_m: [0.0, 0.014]
        restitution: [0.0, 0.0]
        payload_kg: [-1.0, 4.0]
        com_offset_m: [-0.03, 0.03]
        redraw_bodies: false
        motor_strength: [0.9, 1.1]
        motor_offset_rad: [-0.01, 0.01]
        kp_factor: [1.0, 1.0]
        kd_factor: [0.85, 1.15]
        joint_friction_nm:
          hip: [0.0, 0.5]
          thigh: [0.0, 0.5]
          calf: [0.1, 1.2]
        joint_damping: [0.02, 0.2]
        delay_ms: [0.0, 30.0]
        gravity_m_s2: [0.0, 0.0]
        gravity_interval_s: 8.0
        gravity_share: 0.99
        push_m_s: 0.5
        kick_m_s: [1.0, 2.5]
        kick_share: 0.2
        push_ramp_s: 0.0
        push_interval_s: 4.3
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
        length_s: 15.0
        start_height_m: 0.34
        pose_factor: [0.85, 1.15]
        start_yaw_rad: 3.141592653589793
        start_speed: 0.3
        min_height_m: 0.12
        max_tilt_rad: 1.2
      terminations: {}
      terrain:
        kind: mesh
        seed: 0
        shares: {flat: 3.0, rough: 0.0, slope_up: 0.0, slope_down: 0.0, stairs_up: 6.0, stairs_down: 2.5, obstacles: 1.0,
          platform: 5.0}
        variants: 1
        levels: 8
        start_levels: [0, 3]
        center_span: null
        curriculum: true
        promote_above: 0.6
        demote_below: 0.35
        teleport: tile
        tile_m: 6.0
        cell_m: 0.05
        start_within_m: 0.25
        max_speed_m_s: 0.9
        max_push_m_s: 0.4
        plain_share: 0.55
        rough_m: [0.01, 0.08]
        slope: [0.05, 0.4]
        step_m: [0.11, 0.24]
        tread_m: 0.3
        tread_spread_m: 0.06
        obstacle_m: [0.05, 0.25]
        platform_m: [0.16, 0.38]
        scan_points: [11, 3]
        scan_spacing_m: 0.1
      map_errors: {drift_m: 0.035, floor_m: 0.035, slope: 0.03, delay_s: 0.04, blur_m: 0.025, hole_share: 0.25,
        hole_m: 0.15, blank_share: 0.04}
    network:
      actor: [320, 160]
      critic: [256, 128]
      activation: silu
      estimated: [lin_vel, foot_torsion, foot_rolling]
      estimator: null
      critic_history: false
      mirror: true
      initial_std: 0.45
    ppo:
      steps: 24
      epochs: 3
      minibatches: 8
      gamma: 0.985
      gae_lambda: 0.94
      clip: 0.2
      clip_value: false
      value_weight: 1.0
      entropy_weight: 0.0005
      estimator_weight: 1.0
      estimator_rate: 0.001
      max_gradient_norm: 1.0
      optimizer: soap
      learning_rate: 0.0005
      rate_limits: [1.0e-05, 0.01]
      steer: iteration
      target_kl: 0.04
      kl_halved_at: 1500
      min_kl: 0.005
      min_critic_rate: 0.0015
      average_over: 30
      guided: 8
      cloning: {minibatches: 24, learning_rate: 0.006}
      expert: null
      critic_first: 12
  action_std: [0.1371, 0.1617, 0.1606, 0.1371, 0.1617, 0.1606, 0.1373, 0.1483, 0.1571, 0.1373, 0.1483, 0.1571]
  postures_followed: {}

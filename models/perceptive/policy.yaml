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
  history: [0, 1, 3, 6, 12]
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
  together: {stride: 0.7, turn_m_s2: 1.4, budget: 2.1, other_gaits: 0.7}
  defaults: {frequency: 2.5, swing_height: 0.073, stance_width: 0.26, stance_length: 0.4, body_height: 0.04}
  defaults_by_speed:
    frequency:
    - [0.8, 2.5]
    - [1.2, 3.0]
    - [3.0, 3.8]
    duty:
    - [0.6, 0.5]
    - [0.9, 0.44]
    - [3.0, 0.4]
  timings: {}
  yaw_trim_per_s: 3.0
  speed_trim_per_s: 2.5
  trim_limits: {yaw_rad_s: 0.4, speed_m_s: 0.25, none_above_m_s: 2.5}
  trim_lags_s: [0.16, 0.19, 0.1]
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
  seed: 1
  commit: 61ed5e45292b
  backend: mujoco
  workers: 2
  iterations: 1343
  samples: 24754176
  training_s: 5683.34
  core_hours: 2.8162
  diverged: 0
  fine_tuned_from:
    made_by: go2 train 0.1.0
    config: default
    task: walk
    seed: 31
    commit: unknown
    backend: mujoco
    workers: 2
    iterations: 2085
    samples: 64051200
    training_s: 7990.08
    core_hours: 3.9567
    diverged: 0
    fine_tuned_from:
      made_by: go2 train 0.1.0
      config: default
      task: walk
      seed: 11
      commit: 246fd7a8f47b-dirty
      backend: mujoco
      workers: 1
      iterations: 1944
      samples: 35831808
      training_s: 7414.77
      core_hours: 1.91
      diverged: 0
      fine_tuned_from:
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
      network:
        actor: [320, 160]
        critic: [256, 128]
        activation: silu
        estimated: [lin_vel, foot_torsion, foot_rolling]
        estimator: null
        critic_history: false
        mirror: true
        initial_std: 0.45
      postures_followed: {body_height: 0.7, pitch: 0.74, roll: 0.79, stance_length: 0.48, stance_width: 0.53, swing_height: 0.3}
    network:
      actor: [320, 160]
      critic: [256, 128]
      activation: silu
      estimated: [lin_vel, foot_torsion, foot_rolling]
      estimator: null
      critic_history: false
      mirror: true
      initial_std: 0.45
    postures_followed: {body_height: 0.72, pitch: 0.77, roll: 0.79, stance_length: 0.42, stance_width: 0.56, swing_height: 0.63}
  earlier:
  - until: 301
    settings: {ppo.entropy_weight: 0.004, ppo.target_kl: 0.045, imitation.near_steps.teacher: null, imitation.near_steps.weight: null}
  - until: 586
    settings:
      env.terrain.step_m: [0.08, 0.24]
      env.terrain.platform_m: [0.12, 0.38]
      ppo.entropy_weight: 0.002
      ppo.target_kl: 0.07
      imitation.near_steps.weight: 4.0
  - until: 933
    settings: {env.rewards.weights.tracking_ang_vel: 0.8, env.rewards.weights.lin_vel_error: -6.0, env.rewards.weights.ang_vel_error: -1.8,
      env.terrain.shares.stairs_up: 6.0, env.terrain.shares.platform: 5.0, ppo.entropy_weight: 0.0007, ppo.target_kl: 0.055,
      imitation.near_steps.weight: 0.5}
  - until: 1159
    settings:
      env.terrain.slope: [0.05, 0.4]
      ppo.target_kl: 0.05
      ppo.kl_halved_at: 1800
      imitation.near_steps.weight: 1.0
      imitation.undisturbed.weight: 6.0
      env.terrain.shares.slope_up: null
      env.terrain.shares.slope_down: null
  network:
    actor: [384, 192]
    critic: [256, 128]
    activation: silu
    estimated: [lin_vel, foot_torsion, foot_rolling]
    estimator: null
    privileged_share: 0.0
    memory: null
    critic_history: false
    mirror: true
    initial_std: 0.45
  resolved_config:
    format_version: 2
    name: perceptive
    plugins: []
    minutes: null
    iterations: 1400
    checkpoint_s: 60.0
    task: walk
    env:
      count: 384
      substeps: 3
      self_collision: false
      policy:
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
          gaits: []
          top_speeds_m_s: null
          together: {stride: 1.0, turn_m_s2: 2.0, budget: 3.0, other_gaits: 1.0}
          defaults: {frequency: 2.5, swing_height: 0.073, stance_width: 0.26, stance_length: 0.4, body_height: 0.04}
          defaults_by_speed:
            frequency:
            - [0.8, 2.5]
            - [1.2, 3.0]
            - [3.0, 3.8]
            duty:
            - [0.6, 0.5]
            - [0.9, 0.44]
            - [3.0, 0.4]
          timings: {}
          yaw_trim_per_s: 3.0
          speed_trim_per_s: 2.5
          trim_limits: {yaw_rad_s: 0.4, speed_m_s: 0.25, none_above_m_s: 2.5}
          trim_lags_s: [0.16, 0.19, 0.1]
      noise: {ang_vel: 0.06, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5, height_scan: 0.01}
      privileged:
        lin_vel: [-1.0, 1.0]
        lin_vel_error: [-0.5, 0.5]
        body_height: [0.25, 0.33]
        foot_contact: [0.0, 1.0]
        foot_height: [0.02, 0.1]
        friction: [0.3, 1.2]
        payload: [-1.0, 5.0]
        delay: [0.0, 60.0]
        foot_torsion: [0.0, 0.025]
        foot_rolling: [0.0, 0.014]
        height_less_command: [0.22, 0.38]
        tilt_error: [-0.3, 0.3]
        stance_error: [-0.1, 0.1]
        height_scan: [0.15, 0.45]
        eased: [0.0, 1.0]
      commands:
        interval_s: 6.0
        gait_mode: gaitwise
        gait_shares: {trot: 7.0, pace: 2.2, bound: 2.6, pronk: 1.0}
        binary_phases: true
        zero_below_m_s: 0.0
        standing_share: 0.08
        zero_axis_share: 0.35
        small_share: 0.12
        default_share: 0.35
        all_default_share: 0.5
        margin: 1.5
        curriculum:
          vx:
            limit: [-1.5, 2.0]
            bins: 7
            reach: 0.5
        thresholds: {tracking_lin_vel: 0.8, tracking_ang_vel: 0.6}
        growth: 0.005
      rewards:
        weights: {tracking_lin_vel: 3.5, tracking_ang_vel: 1.5, lin_vel_error: -8.0, ang_vel_error: -5.5, tracking_contacts_shaped_force: -1.5,
          missed_contacts: -0.8, feet_clearance_cmd_linear: -70.0, foot_placement: -3.0, body_height: -100.0, orientation_control: -15.0,
          collision: -0.4, dof_pos_limits: -5.0, feet_slip: -0.08, lin_vel_z: -0.1, ang_vel_xy: -0.03, action_smoothness_1: -0.16,
          action_smoothness_2: -0.6, torques: -0.0001, power: 0.0, stand_still: -0.03, swing_apex: 0.0, stance: 0.0,
          feet_impact_vel: -0.2, log_power: 0.0, creep_error: 0.0, cruise_power: 0.0, swing_peak: 0.0, step_clearance: -35.0,
          chin_clearance: -25.0, feet_stumble: -0.9, mean_power: -0.003}
        eased: {feet_clearance_cmd_linear: -12.0, body_height: -35.0, orientation_control: -0.7}
        eased_for_s: 0.0
        eased_above_m_s: null
        eased_near_steps: true
        params: {}
        combine: centered
        sigma: 0.19
        termination: -300.0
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
        point_feet_share: 0.35
        restitution: [0.0, 0.3]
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
        delay_ms: [0.0, 35.0]
        gravity_m_s2: [0.0, 0.0]
        gravity_interval_s: 8.0
        gravity_share: 0.99
        push_m_s: 0.4
        kick_m_s: [1.5, 3.4]
        kick_share: 0.35
        push_ramp_s: 0.0
        push_interval_s: 4.7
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
        bootstrap_disturbances: true
      terminations: {}
      terrain:
        kind: mesh
        seed: 0
        files: {}
        shares: {flat: 4.0, stairs_up: 9.0, stairs_down: 2.0, obstacles: 0.7, thresholds: 0.8, platform: 3.5, slope_up: 0.7,
          slope_down: 0.7}
        variants: 1
        levels: 8
        tile_m: 6.0
        cell_m: 0.05
        rough_m: [0.01, 0.08]
        slope: [0.15, 0.5]
        step_m: [0.13, 0.25]
        tread_m: 0.3
        tread_spread_m: 0.05
        obstacle_m: [0.04, 0.18]
        platform_m: [0.2, 0.4]
        start_levels: [0, 3]
        center_span: null
        curriculum: true
        promote_above: 0.55
        demote_below: 0.3
        teleport: tile
        start_within_m: 0.25
        max_speed_m_s: 0.9
        max_push_m_s: 0.4
        plain_share: 0.94
        any_way_share: 0.2
        scan_points: [13, 5]
        scan_spacing_m: 0.1
      map_errors: {drift_m: 0.035, floor_m: 0.035, slope: 0.03, delay_s: 0.04, blur_m: 0.025, hole_share: 0.25,
        hole_m: 0.15, blank_share: 0.04}
    network:
      actor: [384, 192]
      critic: [256, 128]
      activation: silu
      estimated: [lin_vel, foot_torsion, foot_rolling]
      estimator: null
      privileged_share: 0.0
      memory: null
      critic_history: false
      mirror: true
      initial_std: 0.45
    algorithm: ppo
    ppo:
      steps: 24
      epochs: 2
      minibatches: 8
      gamma: 0.985
      gae_lambda: 0.94
      advantage_scaling: 0.3
      clip: 0.2
      clip_value: false
      value_weight: 1.0
      entropy_weight: 0.0
      estimator_weight: 1.0
      estimator_rate: 0.001
      max_gradient_norm: 1.0
      optimizer: soap
      learning_rate: 0.0005
      rate_limits: [1.0e-05, 0.01]
      steer: iteration
      target_kl: 0.045
      kl_halved_at: 1200
      min_kl: 0.005
      min_critic_rate: 0.0015
      average_over: 30
      critic_warmup: 12
      min_start_std: 0.28
    algorithm_settings: null
    imitation:
      warm_start:
        iterations: 8
        teacher: null
        cloning: {minibatches: 24, learning_rate: 0.006}
      after_kick: null
      near_steps: {teacher: climber, weight: 0.7}
      undisturbed: {teacher: default, weight: 9.0}
  action_std: [0.14, 0.1608, 0.1954, 0.14, 0.1608, 0.1954, 0.1534, 0.1539, 0.2041, 0.1534, 0.1539, 0.2041]
  postures_followed: {body_height: 0.71, pitch: 0.74, roll: 0.76, stance_length: 0.5, stance_width: 0.53, swing_height: 0.6}

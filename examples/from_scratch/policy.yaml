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
  history: [0, 1, 3, 6, 12]
  future: [0]
  layout: frame
  fill: first
  clip: 10.0
gait: {pacing_offset: false, stand_below: 0.03}
commands:
  ranges:
    vx: [-1.5, 3.0]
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
  top_speeds_m_s: {pace: 2.0, bound: 2.0, pronk: 2.0}
  together: {stride: 1.0, turn_m_s2: 2.0, budget: 3.0, other_gaits: 1.0}
  defaults: {frequency: 3.0, swing_height: 0.073, stance_width: 0.26, stance_length: 0.4, body_height: 0.04}
  defaults_by_speed:
    frequency:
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
sources: {}
kp_boost: 1.0
plugins: {}
origin:
  made_by: go2 train 0.1.0
  config: default
  task: walk
  seed: 1
  commit: 1ae7a47ca821
  backend: mujoco
  workers: 2
  iterations: 600
  samples: 12902400
  training_s: 1547.83
  core_hours: 0.7882
  diverged: 0
  fine_tuned_from:
    made_by: go2 train 0.1.0
    config: default
    task: walk
    seed: 1
    commit: 2586fa933196
    backend: mujoco
    workers: 2
    iterations: 1500
    samples: 32256000
    training_s: 4401.08
    core_hours: 2.2285
    diverged: 0
    fine_tuned_from:
      made_by: go2 train 0.1.0
      config: default
      task: walk
      seed: 1
      commit: 4c2884847242
      backend: mujoco
      workers: 2
      iterations: 1000
      samples: 21504000
      training_s: 2221.7
      core_hours: 1.1256
      diverged: 0
      fine_tuned_from:
        made_by: go2 train 0.1.0
        config: quick
        task: walk
        seed: 1
        commit: 52547f6e02a3
        backend: mujoco
        workers: 2
        iterations: 150
        samples: 3225600
        training_s: 1129.88
        core_hours: 0.1023
        diverged: 0
        network:
          actor: [192, 128]
          critic: [128, 128]
          activation: silu
          estimated: [lin_vel, foot_torsion, foot_rolling]
          estimator: null
          privileged_share: 0.0
          memory: null
          critic_history: false
          mirror: true
          initial_std: 0.45
        postures_followed: {body_height: 0.51, pitch: 0.57, roll: 0.62, stance_length: 0.19, stance_width: 0.32,
          swing_height: 0.3}
      network:
        actor: [320, 160]
        critic: [256, 128]
        activation: silu
        estimated: [lin_vel, foot_torsion, foot_rolling]
        estimator: null
        privileged_share: 0.0
        memory: null
        critic_history: false
        mirror: true
        initial_std: 0.45
      postures_followed: {body_height: 0.73, pitch: 0.81, roll: 0.84, stance_length: 0.32, stance_width: 0.6, swing_height: 0.61}
    network:
      actor: [320, 160]
      critic: [256, 128]
      activation: silu
      estimated: [lin_vel, foot_torsion, foot_rolling]
      estimator: null
      privileged_share: 0.0
      memory: null
      critic_history: false
      mirror: true
      initial_std: 0.45
    postures_followed: {body_height: 0.59, pitch: 0.67, roll: 0.81, stance_length: 0.29, stance_width: 0.39, swing_height: 0.48}
  network:
    actor: [320, 160]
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
    name: default
    plugins: []
    minutes: null
    iterations: 600
    checkpoint_s: 60.0
    task: walk
    env:
      count: 448
      substeps: 3
      self_collision: false
      policy:
        commands:
          ranges:
            vx: [-1.5, 3.0]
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
          top_speeds_m_s: {pace: 2.0, bound: 2.0, pronk: 2.0}
          together: {stride: 1.0, turn_m_s2: 2.0, budget: 3.0, other_gaits: 1.0}
          defaults: {frequency: 3.0, swing_height: 0.073, stance_width: 0.26, stance_length: 0.4, body_height: 0.04}
          defaults_by_speed:
            frequency:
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
      apply_trims: false
      noise: {ang_vel: 0.06, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
      privileged:
        lin_vel: [-1.0, 1.0]
        lin_vel_error: [-0.2, 0.2]
        body_height: [0.25, 0.33]
        foot_contact: [0.0, 1.0]
        foot_height: [0.02, 0.1]
        friction: [0.3, 1.2]
        payload: [-1.0, 5.0]
        delay: [0.0, 60.0]
        foot_torsion: [0.0, 0.025]
        foot_rolling: [0.0, 0.014]
        height_less_command: [0.28, 0.32]
        tilt_error: [-0.06, 0.06]
        stance_error: [-0.035, 0.035]
        height_scan: [0.2, 0.4]
        eased: [0.0, 1.0]
      commands:
        interval_s: 6.0
        gait_mode: gaitwise
        gait_shares: {trot: 7.0, pace: 2.2, bound: 2.6, pronk: 1.0}
        binary_phases: true
        zero_below_m_s: 0.0
        standing_share: 0.02
        zero_axis_share: 0.35
        small_share: 0.12
        default_share: 0.25
        all_default_share: 0.45
        margin: 1.5
        curriculum:
          vx:
            limit: [-1.5, 3.0]
            bins: 9
            reach: 0.5
        thresholds: {tracking_lin_vel: 0.8, tracking_ang_vel: 0.6}
        growth: 0.005
      rewards:
        weights: {tracking_lin_vel: 2.0, tracking_ang_vel: 1.0, lin_vel_error: -60.0, ang_vel_error: -24.0, tracking_contacts_shaped_force: -34.0,
          missed_contacts: -16.0, feet_clearance_cmd_linear: -200.0, foot_placement: -5.0, body_height: -3000.0,
          orientation_control: -500.0, collision: -1.5, dof_pos_limits: -5.0, feet_slip: -0.08, lin_vel_z: -0.1,
          ang_vel_xy: -0.03, action_smoothness_1: -0.2, action_smoothness_2: -2.0, torques: -0.0001, power: 0.0,
          stand_still: -0.03, swing_apex: 0.0, stance: -3600.0, feet_impact_vel: -1.0, log_power: 0.0, creep_error: -3.0,
          cruise_power: -0.45, swing_peak: -11000.0, step_clearance: -3.0, chin_clearance: -25.0, feet_stumble: -0.5}
        eased: {tracking_lin_vel: 3.0, lin_vel_error: -8.0, ang_vel_error: -1.5, creep_error: 0.0, cruise_power: -0.02,
          feet_impact_vel: -0.15, action_smoothness_2: -0.4, tracking_contacts_shaped_force: -2.0, missed_contacts: -1.0,
          swing_apex: -80.0, swing_peak: 0.0, feet_clearance_cmd_linear: -10.0, foot_placement: -2.0, stance: -4.0,
          body_height: -50.0, orientation_control: -2.0, collision: -0.3, step_clearance: -20.0}
        eased_for_s: 1.0
        eased_above_m_s: 2.0
        eased_near_steps: true
        params:
          cruise_power: {other_gaits: 0.08}
        combine: centered
        sigma: 0.19
        termination: -2000.0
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
        friction: [0.3, 1.2]
        ground_friction: null
        foot_torsion_m: [0.0, 0.025]
        foot_rolling_m: [0.0, 0.014]
        point_feet_share: 0.35
        restitution: [0.0, 0.3]
        payload_kg: [-1.0, 5.0]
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
        delay_ms: [0.0, 40.0]
        gravity_m_s2: [0.0, 0.0]
        gravity_interval_s: 8.0
        gravity_share: 0.99
        push_m_s: 0.2
        kick_m_s: [1.5, 3.6]
        kick_share: 0.5
        push_ramp_s: 0.0
        push_interval_s: 3.1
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
        shares: {flat: 13.0, stairs_up: 3.0, stairs_down: 0.8, obstacles: 0.7, thresholds: 1.5}
        variants: 1
        levels: 7
        tile_m: 6.0
        cell_m: 0.1
        rough_m: [0.01, 0.08]
        slope: [0.05, 0.4]
        step_m: [0.04, 0.19]
        tread_m: 0.3
        tread_spread_m: 0.0
        obstacle_m: [0.04, 0.11]
        platform_m: [0.1, 0.3]
        start_levels: [0, 5]
        center_span: null
        curriculum: true
        promote_above: 0.55
        demote_below: 0.3
        teleport: tile
        start_within_m: 0.25
        max_speed_m_s: 1.0
        max_push_m_s: 0.4
        plain_share: 0.75
        any_way_share: 0.0
        scan_points: [9, 5]
        scan_spacing_m: 0.1
      map_errors: null
    network:
      actor: [320, 160]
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
      gamma: 0.98
      gae_lambda: 0.95
      advantage_scaling: 0.8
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
      target_kl: 0.04
      kl_halved_at: 380
      min_kl: 0.005
      min_critic_rate: 0.0015
      average_over: 30
      critic_warmup: 10
      min_start_std: 0.0
    algorithm_settings: null
    imitation:
      warm_start:
        iterations: 8
        teacher: null
        cloning: {minibatches: 24, learning_rate: 0.006}
      after_kick: null
      near_steps: null
      undisturbed: null
  action_std: [0.144, 0.1548, 0.1474, 0.144, 0.1548, 0.1474, 0.1319, 0.1335, 0.1486, 0.1319, 0.1335, 0.1486]
  postures_followed: {body_height: 0.64, pitch: 0.74, roll: 0.74, stance_length: 0.52, stance_width: 0.73, swing_height: 0.47}

# pip install . && go2 train train.yaml --out runs/rear
extends: null
name: rear
iterations: 400
env:
  count: 384
  substeps: 2
  policy:
    behaviour: rear
    tilt_limit_rad: 1.2  # Only for rearing: the safety layer would stop it at 0.8.
    default_pose: [0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55, 0.0, 0.8, -1.55]
    kp: 30
    kd: 0.8
    action_scale: 0.4
    action_clip: [-5, 5]
    observation:
      history: [0, 1, 3]
      fill: first
      clip: 10
      terms:
        - {name: ang_vel, scale: 1}
        - {name: gravity, scale: 4, center: [-0.4, 0, -0.8]}  # For a level trunk, use [0, 0, -1].
        - {name: joint_pos, scale: 3}
        - {name: joint_vel, scale: 0.25}
        - {name: last_action, scale: 0.7}
        - {name: commands, fields: [rear], center: 0.5, scale: 4, history: [0]}
    commands: {ranges: {}}  # No velocities.
  noise: {ang_vel: 0.1, gravity: 0.02, joint_pos: 0.01, joint_vel: 0.5}
  privileged: {lin_vel: [-0.5, 0.5], body_height: [0.25, 0.5], foot_contact: [0, 1], foot_height: [0, 0.3],
               friction: [0.3, 1.2], payload: [-1, 5], delay: [0, 35]}
  commands: {interval_s: 3}
  rewards:
    combine: positive
    # These terms grow from a tenth over this much simulated time, so that costs do not stop it from trying.
    ramp_s: 100
    ramped: [collision, tracking_lin_vel, tracking_ang_vel, ang_vel_xy, feet_slip, feet_impact_vel,
             action_smoothness_1, action_smoothness_2, dof_vel, torques]
    weights: {rear_lean: 3, rear_balance: 3, rear_feet: 2.5, rear_pose: 2, rear_rough: -1.5, collision: -2.5,
              tracking_lin_vel: 0.8, tracking_ang_vel: 0.6, ang_vel_xy: -0.1, feet_slip: -0.2,
              feet_impact_vel: -3, dof_pos_limits: -3, dof_vel: -0.004, torques: -3.0e-4,
              action_smoothness_1: -0.4, action_smoothness_2: -0.2}
    params: {feet_impact_vel: {feet: [FR, FL]}}  # Only for rearing: these come down from high up.
  randomization: {friction: [0.3, 1.2], foot_torsion_m: [0, 0.025], foot_rolling_m: [0, 0.008],
                  payload_kg: [-1, 4], com_offset_m: [-0.03, 0.03], motor_strength: [0.85, 1.1],
                  motor_offset_rad: [-0.01, 0.01], kd_factor: [0.85, 1.15], joint_friction_nm: [0, 0.5],
                  joint_damping: [0.02, 0.2], delay_ms: [0, 35], interval_s: 6,
                  push_m_s: 0.3, push_interval_s: 2}
  terminations: {rear_dropped: true}
  # An episode ends at max_tilt_rad. Keep that just under the tilt limit.
  episode: {length_s: 6, pose_factor: [0.85, 1.15], start_speed: 0.2, max_tilt_rad: 1.17}
network: {actor: [192, 128], critic: [128, 128], activation: silu, estimated: [lin_vel], critic_history: false,
          mirror: true, initial_std: 0.7}
ppo: {epochs: 2, minibatches: 6, gamma: 0.98, gae_lambda: 0.92, clip_value: false, entropy_weight: 0.01,
      optimizer: soap, learning_rate: 2.0e-3, steer: iteration, target_kl: 0.04, kl_halved_at: 240,
      min_kl: 0.008, average_over: 12}

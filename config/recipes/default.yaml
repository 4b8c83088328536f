# models/default, in about eight core-hours.
format_version: 1
stages:
  # Every gait and posture, on level ground.
  - config: level
    until: 3376
    settings: {seed: 1, workers: 1}
  # A larger net, on terrain.
  - config: default/terrain.yaml
    until: 76
    settings:
      seed: 11
      workers: 1
  # More exploration, to find a way over a step.
  - until: 232
    settings:
      ppo.target_kl: 0.04
      ppo.entropy_weight: 0.01
  # Less again.
  - until: 325
    settings:
      ppo.entropy_weight: 0.004
  # Keep the chin up.
  - until: 494
    settings:
      env.rewards.weights.chin_clearance: -60
      env.terrain.step_m: [0.04, 0.14]
      env.terrain.obstacle_m: [0.04, 0.1]
      env.randomization.kick_share: 0.5
      env.randomization.kick_m_s: [1.5, 3.6]
  # Less exploration.
  - until: 526
    settings:
      ppo.entropy_weight: 0.0015
  # Learn from agile how to catch a kick.
  - until: 727
    settings:
      imitation.after_kick.teacher: agile
  # Lower feet, less power, and small commands.
  - until: 964
    settings:
      env.rewards.power_scale_w: 30
      env.rewards.weights.log_power: -8
      env.rewards.eased.log_power: -4.5
      env.rewards.weights.swing_apex: -4000
      env.rewards.eased.swing_apex: -150
      env.rewards.weights.step_clearance: -60
      env.rewards.weights.creep_error: -20
      env.rewards.eased.creep_error: 0
      env.rewards.weights.ang_vel_error: -4.5
      env.rewards.weights.lin_vel_error: -17
      env.commands.zero_axis_share: 0.4
      env.commands.standing_share: 0.02
      env.commands.small_share: 0.18
      env.policy.commands.defaults_by_speed: {frequency: [[1.2, 3.1], [3.0, 3.8]], duty: [[0.6, 0.5], [1.0, 0.44], [3.0, 0.4]]}
      env.policy.commands.defaults.frequency: 3.1
      env.randomization.kick_share: 0.3
      imitation.after_kick.weight: 0.25
      ppo.entropy_weight: 0.0003
      env.terrain.step_m: [0.04, 0.125]
  # Trim the yaw rate.
  - until: 1089
    settings:
      env.policy.commands.yaw_trim_per_s: 3
      env.noise.ang_vel: 0.06
      ppo.entropy_weight: 0
      env.rewards.weights.lin_vel_error: -24
      env.rewards.weights.creep_error: -25
      env.randomization.push_m_s: 0.3
      env.randomization.kick_share: 0.25
      env.randomization.payload_kg: [-1, 5]
      ppo.kl_halved_at: 1200
  # Follow the velocity more exactly.
  - until: 1390
    settings:
      env.rewards.weights.lin_vel_error: -45
      env.rewards.weights.ang_vel_error: -9
      env.rewards.weights.swing_apex: -6500
      env.policy.commands.defaults.swing_height: 0.075
      env.terrain.shares: {flat: 13, stairs_up: 3.2, obstacles: 0.8, thresholds: 1.5}
      env.commands.interval_s: 6
      env.randomization.push_interval_s: 4.7
      env.randomization.push_m_s: 0.2
      env.randomization.kick_share: 0.3
      env.rewards.weights.tracking_lin_vel: 3
      env.rewards.eased.tracking_lin_vel: 2.2
      env.rewards.eased.tracking_ang_vel: 1
      ppo.average_over: 30
  # Less power.
  - until: 1603
    settings:
      env.rewards.weights.ang_vel_error: -17
      env.rewards.weights.log_power: -12
      env.rewards.eased.log_power: -5.5
      env.rewards.weights.step_clearance: -40
      env.rewards.weights.tracking_lin_vel: 4.5
      env.rewards.weights.tracking_ang_vel: 2.2
      env.rewards.eased.swing_apex: -300
  # Smooth it, on finer physics.
  - until: 1747
    settings:
      env.substeps: 5
      env.rewards.weights.ang_vel_error: -11
      env.rewards.weights.lin_vel_error: -50
      env.rewards.weights.action_smoothness_2: -1.0
      env.rewards.eased.action_smoothness_2: -0.4
      env.rewards.weights.action_smoothness_1: -0.3
      env.policy.commands.defaults.swing_height: 0.072
      env.randomization.delay_ms: [0, 40]
      ppo.average_over: 20
      ppo.min_kl: 0.02
  # Win back the postures from the first stage.
  - until: 1879
    settings:
      imitation.undisturbed.teacher: $parent
      imitation.undisturbed.weight: 2
      env.substeps: 3
      env.commands.default_share: 0.45
      env.rewards.weights.lin_vel_error: -30
      env.rewards.weights.ang_vel_error: -7
      env.rewards.weights.log_power: -7
      env.rewards.weights.body_height: -1200
      env.rewards.weights.orientation_control: -200
      env.rewards.weights.stance: -440
      env.rewards.weights.swing_apex: -4000
      env.rewards.weights.step_clearance: -60
      env.policy.commands.defaults.swing_height: 0.08
      ppo.min_kl: 0.05
      ppo.average_over: 12
  # More so.
  - until: 1944
    settings:
      imitation.undisturbed.weight: 4
      env.rewards.weights.swing_apex: -7000
      env.commands.default_share: 0.35
  # A plain sum of rewards, which ends the stamping. The stages after this one lead to the preset's own values.
  - config: default
    until: 83
    settings:
      seed: 31
      workers: 2
      env.policy.commands.defaults: {swing_height: 0.069, stance_width: 0.28, stance_length: 0.39}
      env.commands: {gait_shares: {pace: 1, bound: 2}, default_share: 0.65, all_default_share: 0}
      env.rewards.params.cruise_power.other_gaits: 0.3
      env.rewards.weights:
        living_bonus: 17.5
        lin_vel_error: -25
        ang_vel_error: -5
        cruise_power: -0.15
        tracking_contacts_shaped_force: -10
        missed_contacts: -4
        swing_apex: -6500
        swing_peak: 0
        feet_clearance_cmd_linear: -100
        body_height: -1200
        orientation_control: -170
        stance: -450
      ppo: {advantage_scaling: 0, entropy_weight: 0.001, target_kl: 0.03, average_over: 20}
  # Learn more from the plain trot.
  - until: 149
    settings:
      ppo.advantage_scaling: 1
      env.commands: {default_share: 0.45, all_default_share: 0.5}
      env.policy.commands.defaults.swing_height: 0.072
  # Free the path of the swing.
  - until: 317
    settings:
      env.rewards.weights: {swing_apex: 0, swing_peak: -6500, feet_clearance_cmd_linear: -200}
      env.policy.commands.defaults.swing_height: 0.069
      ppo.entropy_weight: 0
  # Less power.
  - until: 494
    settings:
      env.rewards.weights: {living_bonus: 23, cruise_power: -0.32, swing_peak: -10000, lin_vel_error: -28}
      env.rewards.params.cruise_power.other_gaits: 0.14
      ppo.target_kl: 0.04
  # But not by going slowly.
  - until: 881
    settings:
      env.rewards.weights:
        {living_bonus: 27, lin_vel_error: -52, ang_vel_error: -6, tracking_contacts_shaped_force: -14, missed_contacts: -6}
  # Keep the postures.
  - until: 1100
    settings:
      env.rewards.weights:
        {living_bonus: 29, orientation_control: -280, stance: -700, body_height: -1700, ang_vel_error: -7.5, cruise_power: -0.35}
  # Keep the gaits.
  - until: 1387
    settings:
      env.rewards.weights:
        {living_bonus: 31, tracking_contacts_shaped_force: -22, missed_contacts: -10, lin_vel_error: -60, swing_peak: -11000}
      env.policy.commands.defaults.swing_height: 0.07
  # More bounds and more postures.
  - until: 1605
    settings:
      env.rewards.weights: {living_bonus: 33, ang_vel_error: -14, orientation_control: -500}
      env.rewards.params.cruise_power.other_gaits: 0.08
      env.commands: {gait_shares: {bound: 2.6}, default_share: 0.35}
  # A narrower stance, in which the trunk twists less.
  - until: 1867
    settings:
      env.policy.commands.defaults: {stance_width: 0.26, stance_length: 0.4}
      env.rewards.weights: {body_height: -2400, stance: -900}
      ppo.advantage_scaling: 0.8
  # Keep the pace, and the feet's clearance.
  - until: 2085
    settings:
      env.rewards.weights: {living_bonus: 34, tracking_contacts_shaped_force: -34, missed_contacts: -16}
      env.commands.gait_shares.pace: 2.2
      env.policy.commands.defaults.swing_height: 0.073
      ppo.average_over: 30

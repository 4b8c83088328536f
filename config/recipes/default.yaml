# A blind policy with every command, from nothing. examples/from_scratch holds its result, and its scores.
format_version: 1
stages:
  # A first walk. Small nets, coarse physics and forgiving rewards find one soonest.
  - config: quick
    until: 150
    settings: {seed: 1, workers: 2}
  # Every command, speed and kicks, on level ground, where a sample costs little more than half.
  # The kicks, the speeds and the costs of bad form grow as it learns.
  - config: default
    until: 1000
    settings:
      seed: 1
      workers: 2
      env.terrain.kind: plane
      env.privileged.height_scan: null
      env.policy.commands.ranges.vx: [-1.5, 2.0]
      env.commands.thresholds: {tracking_lin_vel: 0.55, tracking_ang_vel: 0.5}
      env.rewards:
        ramp_s: 400
        ramped: [cruise_power, swing_peak, body_height, orientation_control, stance, action_smoothness_2]
        weights: {step_clearance: 0, chin_clearance: 0}
        eased: {step_clearance: 0}
      env.randomization: {push_ramp_s: 300, push_interval_s: 3.1, kick_share: 0.55}
      ppo: {target_kl: 0.04, entropy_weight: 0.003, gae_lambda: 0.9, critic_warmup: 8}
  # Stairs, which rise as it masters them, and many kicks. Both are learnt mostly in a trot, and with much
  # exploration, to find a way over a step or out of a stumble.
  - config: default
    until: 1500
    settings:
      seed: 1
      workers: 2
      env.terrain: {levels: 7, start_levels: [0, 1], step_m: [0.04, 0.19], shares: {flat: 10, stairs_up: 6}}
      env.rewards.eased.step_clearance: -60
      env.commands: {gait_shares: {trot: 14}, all_default_share: 0.65}
      env.randomization: {push_interval_s: 2.3, kick_share: 0.7, kick_m_s: [1.3, 3.4]}
      ppo: {target_kl: 0.05, entropy_weight: 0.008, min_start_std: 0.35, gae_lambda: 0.92, critic_warmup: 10}
  # Form and precision: exploration is left to die away.
  # Its steps stay high and its kicks frequent, or it would forget them.
  - config: default
    until: 600
    settings:
      seed: 1
      workers: 2
      env.terrain: {levels: 7, start_levels: [0, 5], step_m: [0.04, 0.19]}
      # Stairs and kicks wear its postures down, and a bundle claims only those that it follows.
      env.commands: {default_share: 0.25, all_default_share: 0.45}
      env.rewards.weights: {stance: -3600, body_height: -3000, ang_vel_error: -24, cruise_power: -0.45}
      env.randomization: {push_interval_s: 3.1, kick_share: 0.5, kick_m_s: [1.5, 3.6]}
      ppo: {target_kl: 0.04, kl_halved_at: 380, critic_warmup: 10}

# models/climber, in about two core-hours.
format_version: 1
start: agile
stages:
  # Give agile eyes.
  - config: climber
    until: 266
    settings:
      seed: 12
      workers: 1
      ppo.target_kl: 0.03
  # Keep the chin up, as a platform is as high as the lidar.
  - until: 592
    settings:
      env.rewards.weights.chin_clearance: -25
      env.terrain.platform_m: [0.13, 0.34]
      env.policy.tilt_limit_rad: 1.1
      ppo.target_kl: 0.04
      ppo.entropy_weight: 0.005
  # Higher obstacles, and small commands.
  - until: 785
    settings:
      ppo.entropy_weight: 0.0025
      env.terrain.plain_share: 0.65
      env.terrain.platform_m: [0.16, 0.38]
      env.terrain.step_m: [0.11, 0.24]
      env.rewards.weights.creep_error: -4
      env.rewards.eased.creep_error: 0
      env.rewards.termination: -70
  # Trim the yaw rate.
  - until: 894
    settings:
      env.policy.commands.yaw_trim_per_s: 3
      env.apply_trims: true
      env.noise.ang_vel: 0.06
      ppo.entropy_weight: 0.002
  # Less exploration.
  - until: 1292
    settings:
      ppo.entropy_weight: 0.0015
      env.rewards.weights.creep_error: -10
      ppo.average_over: 30
  # Less still, and more halts and turns on stairs.
  - until: 1728
    settings:
      ppo.entropy_weight: 0.0005
      env.terrain.plain_share: 0.55

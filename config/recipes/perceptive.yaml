# models/perceptive: the default policy with eyes.
format_version: 1
start: default
stages:
  # Stairs and platforms, which rise as it masters them.
  - config: perceptive
    until: 1200
    settings: {seed: 1, workers: 2, ppo.target_kl: 0.045, env.policy.tilt_limit_rad: 1.1}

# models/agile, in about three core-hours.
format_version: 1
stages:
  # A policy that walks.
  - config: level
    until: 481
    settings: {seed: 1, workers: 1}
  # Low stairs, until it can climb.
  - config: agile
    until: 1091
    settings: {seed: 2, workers: 1, ppo.target_kl: 0.04, env.terrain.step_m: [0.04, 0.2]}
  # High ones.
  - config: agile
    until: 949
    settings: {seed: 6, workers: 1}

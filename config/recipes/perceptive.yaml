# models/perceptive: the default policy with eyes.
format_version: 1
start: default
stages:
  # Low steps, by trial and error.
  - config: perceptive
    until: 301
    settings: {seed: 1, workers: 2, ppo.target_kl: 0.045, env.policy.tilt_limit_rad: 1.1}
  # High ones. Copying a policy that climbs them is much quicker than finding the way again.
  - until: 901
    settings:
      imitation.near_steps: {teacher: climber, weight: 4}
      ppo.entropy_weight: 0.002
      ppo.target_kl: 0.07

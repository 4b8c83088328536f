# models/perceptive: the default policy with eyes.
format_version: 1
start: default
stages:
  # Low steps, by trial and error.
  - config: perceptive
    until: 301
    settings: {seed: 1, workers: 2, ppo.target_kl: 0.045, env.policy.tilt_limit_rad: 1.1}
  # High ones. Copying a policy that climbs them is much quicker than finding the way again.
  - until: 586
    settings:
      imitation.near_steps: {teacher: climber, weight: 4}
      ppo.entropy_weight: 0.002
      ppo.target_kl: 0.07
  # Higher than that teacher goes, with less exploration.
  - until: 933
    settings:
      imitation.near_steps.weight: 0.5
      env.terrain: {step_m: [0.13, 0.25], platform_m: [0.2, 0.4]}
      ppo: {entropy_weight: 0.0007, target_kl: 0.055}
  # More stairs, and a price on turning away from them.
  - until: 1159
    settings:
      imitation.near_steps.weight: 1
      env.terrain.shares: {stairs_up: 9, platform: 3.5}
      env.rewards.weights: {ang_vel_error: -5.5, tracking_ang_vel: 1.5, lin_vel_error: -8}
      ppo: {entropy_weight: 0, target_kl: 0.05}
  # Slopes, which are slow to simulate, and ever smaller changes.
  - until: 1343
    settings:
      imitation: {undisturbed: {weight: 9}, near_steps: {weight: 0.7}}
      env.terrain: {shares: {slope_up: 0.7, slope_down: 0.7}, slope: [0.15, 0.5]}
      ppo: {target_kl: 0.045, kl_halved_at: 1200}

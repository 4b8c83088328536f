# Fine-tunes a team policy on whole robots: go2 train team_go2 --from RUN/bundle --out DIR
extends: team
iterations: 40

env:
  count: 64
  dynamics: go2

# A sample costs a thousand times a point's, so there are few, and the steps are small.
ppo:
  critic_warmup: 12
  learning_rate: 3.0e-4
  rate_limits: [1.0e-5, 1.0e-3]
  target_kl: 0.003
  min_kl: 0.003

# A team policy, learnt on points that have the robots' size and speed. Then fine-tune it with team_go2.
extends: null
task: team
seed: 1
workers: 1
iterations: 200

env:
  count: 256
  agents: 3
  dynamics: point
  # Two Go2s can touch when their centres are 0.8 m apart, and the penalty starts at twice this radius.
  arena: {half_width_m: 2.0, spacing_m: 1.2, radius_m: 0.5, speed_m_s: 0.5, steps: 150}
  local_ratio: 0.7

network:
  actor: [64, 64]
  critic: [64, 64]
  activation: silu
  initial_std: 0.5

ppo:
  steps: 24
  epochs: 3
  minibatches: 6
  gamma: 0.97
  gae_lambda: 0.9
  clip_value: false
  entropy_weight: 0.002
  optimizer: soap
  learning_rate: 2.0e-3
  steer: iteration
  target_kl: 0.02
  kl_halved_at: 150
  min_kl: 0.003
  average_over: 12

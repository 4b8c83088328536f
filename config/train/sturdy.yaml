# As quick, with more delay, load and pushing, and less power to spend. It made models/default.
extends: quick
minutes: 60

env:
  privileged: {payload: [-1, 7], delay: [0, 40]}
  commands:
    gait_shares: {trot: 3}
    curriculum:
      vx: {limit: [-1.5, 2.5], bins: 8}
    thresholds: {tracking_lin_vel: 0.75}
  rewards:
    ramp_s: 120
    weights: {power: -2.0e-3, action_smoothness_2: -0.1}
  randomization:
    payload_kg: [-1, 7]
    delay_ms: [0, 40]
    push_m_s: 1.2
    push_interval_s: 7.3

ppo:
  kl_halved_at: 400
  average_over: 25

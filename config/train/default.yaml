# The shipped models/default: every command, on level ground. Hours on a CPU.
extends: quick
minutes: 120

env:
  count: 768
  policy:
    observation:
      history: [0, 1, 3, 6]
    commands:
      ranges:
        frequency: [2.0, 4.0]
        body_height: [-0.1, 0.04]
        pitch: [-0.3, 0.3]
        swing_height: [0.04, 0.16]
      defaults: {frequency: 2.5}
  privileged:
    delay: [0, 35]
  commands:
    gait_shares: {trot: 3}
    default_share: 0.55
  rewards:
    sigma: 0.035
    ramped: [action_smoothness_1, action_smoothness_2, torques, power, ang_vel_xy, feet_slip, stand_still,
             foot_placement, orientation_control, body_height]
    weights:
      lin_vel_error: -3.5
      ang_vel_error: -1.4
      tracking_contacts_shaped_force: -1.7
      missed_contacts: -1.2
      feet_clearance_cmd_linear: -130
      foot_placement: -20
      body_height: -200
      orientation_control: -20
      collision: -1.5
      feet_slip: -0.08
      ang_vel_xy: -0.03
      action_smoothness_1: -0.12
      action_smoothness_2: -0.1
      power: -5.0e-3
      stand_still: -0.03
  randomization:
    payload_kg: [-1, 6]
    delay_ms: [0, 35]
    push_m_s: 0.9
    push_interval_s: 6.3

network:
  actor: [256, 128]
  critic: [192, 128]

ppo:
  minibatches: 8
  entropy_weight: 0.003
  kl_halved_at: 500
  average_over: 20

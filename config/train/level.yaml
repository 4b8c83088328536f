# Every command, on level ground, at little power. Hours on a CPU. The default policy starts from this.
extends: quick
minutes: 120

env:
  count: 768
  substeps: 3
  policy:
    observation:
      history: [0, 1, 3, 6]
    commands:
      ranges:
        frequency: [2.0, 4.0]
        body_height: [-0.08, 0.04]
        pitch: [-0.3, 0.3]
        swing_height: [0.04, 0.16]
      # Straighter legs bend less under load, which is where most of the power goes.
      defaults: {frequency: 3.25, swing_height: 0.04, body_height: 0.04}
  privileged:
    delay: [0, 50]
  commands:
    interval_s: 6
    gait_shares: {trot: 3, bound: 2, pronk: 1.3}
    default_share: 0.55
  rewards:
    sigma: 0.19
    power_scale_w: 5
    ramp_s: 120
    ramped: [action_smoothness_1, action_smoothness_2, torques, log_power, ang_vel_xy, feet_slip, stand_still,
             foot_placement, stance, orientation_control, body_height]
    weights:
      lin_vel_error: -14
      ang_vel_error: -3.0
      tracking_contacts_shaped_force: -50
      missed_contacts: -16
      feet_clearance_cmd_linear: -120
      swing_apex: -1100
      foot_placement: -12
      stance: -220
      body_height: -600
      orientation_control: -100
      collision: -1.5
      feet_impact_vel: -0.3
      feet_slip: -0.08
      ang_vel_xy: -0.03
      action_smoothness_1: -0.12
      action_smoothness_2: -0.1
      power: 0
      log_power: -2.9
      stand_still: -0.03
  randomization:
    payload_kg: [-1, 4]
    delay_ms: [0, 50]
    push_m_s: 0.8
    push_interval_s: 6.3

network:
  actor: [256, 128]
  critic: [192, 128]

imitation:
  warm_start: {iterations: 8}

ppo:
  epochs: 3
  minibatches: 8
  gamma: 0.975
  gae_lambda: 0.9
  entropy_weight: 0.0005
  kl_halved_at: 1700
  min_critic_rate: 1.5e-3
  average_over: 20

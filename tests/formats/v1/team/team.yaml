format_version: 1
arena: {half_width_m: 2.0, spacing_m: 1.2, radius_m: 0.5, speed_m_s: 0.5, steps: 150}
origin:
  made_by: go2 train 0.1.0
  config: team_go2
  task: team
  seed: 1
  commit: 0cfa8ccf5f95-dirty
  backend: mujoco
  workers: 1
  iterations: 40
  samples: 184320
  training_s: 364.29
  core_hours: 0.0302
  diverged: 0
  fine_tuned_from:
    made_by: go2 train 0.1.0
    config: team
    task: team
    seed: 1
    commit: 779f350708ac-dirty
    backend: mujoco
    workers: 1
    iterations: 200
    samples: 3686400
    training_s: 211.25
    core_hours: 0.0159
    diverged: 0
    network:
      actor: [64, 64]
      critic: [64, 64]
      activation: silu
      estimated: []
      estimator: null
      critic_history: true
      mirror: false
      initial_std: 0.5
    dynamics: point
    agents: 3
  network:
    actor: [64, 64]
    critic: [64, 64]
    activation: silu
    estimated: []
    estimator: null
    critic_history: true
    mirror: false
    initial_std: 0.5
  action_std: [0.0735, 0.0729]
  dynamics: go2
  agents: 3

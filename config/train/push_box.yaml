# Push the box of the clip push_box to a mark, on top of the shipped tracker. Only a simulator knows where
# the box is, so this policy is not for the robot.
extends: goal
task: push_box
iterations: 80

env:
  box: {clip: push_box}
  policy:
    observation:
      terms:
        - {name: ang_vel, scale: 1.5}
        - {name: gravity, scale: 6, fields: [x, y]}
        - {name: joint_pos, scale: 4}
        - {name: joint_vel, scale: 0.3}
        - {name: last_action, scale: 0.8}
        - {name: clock, scale: 1.4, history: [0]}
        - {name: clock_cos, scale: 1.4, history: [0]}
        - {name: commands, scale: [4, 4, 2], history: [0]}
        - {name: prop, center: [0.5, 0, 1, 0, 0], scale: [5, 8, 1.5, 3, 2], history: [0]}
  rewards:
    weights:
      distance: -0.4
      collision: -0.1
      latent_rate: -0.005
  episode:
    length_s: 8
    start_yaw_rad: 0.4

evaluation: {every: 80, seconds: 8}

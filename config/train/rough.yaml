# Bumps, slopes, stairs and obstacles, which grow as the robots learn. The policy is blind, so it can be
# deployed: only the critic sees the ground.
extends: quick
minutes: 60

env:
  substeps: 3
  terrain:
    kind: mesh
    shares: {flat: 1, rough: 1, slope_up: 1, slope_down: 1, stairs_up: 3, stairs_down: 2, obstacles: 2}
    scan_points: [11, 7]
  privileged:
    height_scan: [0.15, 0.45]
  policy:
    commands:
      ranges: {swing_height: [0.05, 0.18]}
      defaults: {swing_height: 0.11}
  commands:
    gait_shares: {trot: 9}
  # A blind robot on a step cannot hold its trunk level, or keep exactly to the gait.
  rewards:
    weights:
      body_height: -15
      orientation_control: -1.5
      missed_contacts: -0.6
      tracking_contacts_shaped_force: -1.0
      feet_clearance_cmd_linear: -15
      foot_placement: -2
      collision: -0.3
      lin_vel_z: -0.05

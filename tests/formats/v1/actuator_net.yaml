format_version: 1
dt: 0.02
kp: 30.0
kd: 0.8
origin: made by hand, to pin the format
layers:
- weight:
  - [-0.75, 0.0, 0.0, -0.02, 0.0, 0.0]
  bias: [0.0]
- weight:
  - [40.0]
  bias: [0.0]

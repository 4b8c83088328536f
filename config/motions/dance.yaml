# With all four feet planted: sways, twists, then nods.
format_version: 1
keyframes:
- {time: 0.0}
- {time: 0.2}
- {time: 0.8, height: 0.27, roll: 0.3, y: -0.03}
- {time: 1.4, roll: -0.3, y: 0.03}
- {time: 2.0, roll: 0.3, y: -0.03}
- {time: 2.6, roll: -0.3, y: 0.03}
- {time: 3.2, height: 0.22, roll: 0.0, y: 0.0, yaw: 0.3}
- {time: 3.8, height: 0.31, yaw: -0.3}
- {time: 4.4, height: 0.22, yaw: 0.3}
- {time: 5.0, height: 0.28, yaw: 0.0, pitch: 0.28}
- {time: 5.6, pitch: -0.28}
- {time: 6.2, pitch: 0.28}
- {time: 6.8, height: 0.333, pitch: 0.0}
- {time: 7.1}

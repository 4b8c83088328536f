# A play bow: chest down, hindquarters up, a wag, and back.
format_version: 1
keyframes:
- {time: 0.0}
- {time: 0.3}
- {time: 1.3, x: -0.03, height: 0.262, pitch: 0.42}
- {time: 1.7, yaw: 0.1}
- {time: 2.2, yaw: -0.1}
- {time: 2.6, yaw: 0.0}
- {time: 3.6, x: 0.0, height: 0.333, pitch: 0.0}
- {time: 4.0}

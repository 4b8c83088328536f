# Sits back on its hind legs, with the chest high, and gets up again.
format_version: 1
keyframes:
- {time: 0.0}
- {time: 0.3}
- {time: 1.5, x: -0.07, height: 0.25, pitch: -0.5}
- {time: 3.0}
- {time: 4.2, x: 0.0, height: 0.333, pitch: 0.0}
- {time: 4.6}

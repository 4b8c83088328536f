# Draws back, then leans forward and slides a box along a table with its nose.
format_version: 1
prop:
  size_m: [0.18, 0.25, 0.18]
  mass_kg: 0.4
  support: {size_m: [0.4, 0.6, 0.18], position_m: [0.56, 0.0, 0.09]}
keyframes:
- {time: 0.0, prop: [0.46, 0.0, 0.27, 0.0]}
- {time: 0.2}
- {time: 1.1, x: -0.08, height: 0.21}
- {time: 1.4}
- {time: 2.3, x: 0.03, height: 0.31}
- {time: 2.5}
- {time: 3.2, x: 0.1, prop: [0.53, 0.0, 0.27, 0.0]}
- {time: 4.0, x: 0.0, height: 0.333}
- {time: 4.3}

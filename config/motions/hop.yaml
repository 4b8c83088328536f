# Crouches, and hops on the spot. The flight lasts 0.24 s, so the trunk rises 7 cm in it.
format_version: 1
keyframes:
- {time: 0.0}
- {time: 0.3}
- {time: 1.0, x: -0.005, height: 0.21}
- {time: 1.3}
- {time: 1.52, height: 0.34}
- {time: 1.76, flight: true}
- {time: 1.98, height: 0.21}
- {time: 2.2}
- {time: 2.9, x: 0.0, height: 0.333}
- {time: 3.2}

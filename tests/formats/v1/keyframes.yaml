format_version: 1
step_height: 0.04
loop: false
weight: 1.0
prop: {size_m: [0.2, 0.2, 0.2], mass_kg: 0.5}
keyframes:
- {time: 0.0, prop: [0.6, 0.0, 0.1, 0.0]}
- {time: 0.5, height: 0.3}
- {time: 1.0, x: 0.02, y: 0.0, height: 0.28, roll: 0.05, pitch: -0.1, yaw: 0.1, feet: {FR: [0.0, 0.0, 0.05]}}
- {time: 1.5, joints: {FR_thigh: -0.2}}
- {time: 1.7, flight: true}
- {time: 2.2}

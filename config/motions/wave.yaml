# Leans over the other three feet, then raises the front right paw and waves it.
format_version: 1
keyframes:
- {time: 0.0}
- {time: 0.2}
- {time: 1.1, x: -0.08, y: 0.05, height: 0.28, pitch: -0.25}
- {time: 1.4, feet: {FR: [0.0, 0.0, 0.1]}}
- {time: 2.0, joints: {FR_hip: 0.0, FR_thigh: -0.8, FR_calf: -1.5}}
- {time: 2.4, joints: {FR_hip: -0.4, FR_calf: -1.1}}
- {time: 2.8, joints: {FR_hip: 0.1, FR_calf: -1.7}}
- {time: 3.2, joints: {FR_hip: -0.4, FR_calf: -1.1}}
- {time: 3.6, joints: {FR_hip: 0.0, FR_calf: -1.5}}
- {time: 4.2, feet: {FR: [0.0, 0.0, 0.1]}}
- {time: 4.5, feet: {FR: [0.0, 0.0, 0.0]}}
- {time: 5.4, x: 0.0, y: 0.0, height: 0.333, pitch: 0.0}
- {time: 5.7}

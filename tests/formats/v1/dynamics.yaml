format_version: 1
delay_ms: 8.0
joint_friction_nm: 0.3
joint_damping: 0.1
motor_strength: [1.0, 1.0, 0.7, 1.0, 1.0, 0.7, 1.0, 1.0, 0.7, 1.0, 1.0, 0.7]
payload_kg: 2.0
com_offset_m: [0.01, 0.0, 0.0]
floor_friction: 0.8

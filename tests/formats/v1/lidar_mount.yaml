format_version: 1
kind: L2
xyz_m: [0.2822, 0.0, -0.047]
rpy_rad: [-2.92072, -0.14132, -1.01053]
range_offset_m: 0.12

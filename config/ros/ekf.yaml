# For robot_localization's ekf_node. Launch the stack with publish_odom_tf:=false, as the filter publishes that.
# Each list says what to fuse: x y z, roll pitch yaw, vx vy vz, their rates, and ax ay az.
ekf_filter_node:
  ros__parameters:
    frequency: 50.0
    two_d_mode: false
    publish_tf: true
    odom_frame: odom
    base_link_frame: base_link
    world_frame: odom

    # The pose is only the sum of these velocities, and would count twice. But the feet correct its height.
    odom0: odom
    odom0_config: [false, false, true,  false, false, false,  true, true, true,  false, false, false,  false, false, false]

    # Odometry has used the accelerometer already.
    imu0: imu
    imu0_config: [false, false, false,  true, true, true,  false, false, false,  true, true, true,  false, false, false]

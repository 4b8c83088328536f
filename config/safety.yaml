# The controller's and the guard's limits; docs/safety.md explains them.
# A file of your own needs only the keys that it changes. A bundle's launch says if a change needs `go2 check` again.
format_version: 1

# Any of these damps the robot, until a reset.
stale_state_s: 0.1          # No new state for this long. Healthy robots pause for up to 69 ms.
overrun_s: 0.08             # The control loop did not run for this long.
policy_rate_share: 0.8      # The policy keeps up less than this share of its rate, over half a second.
tilt_rad: 0.8               # Between the trunk's up and the world's.
tilt_ceiling_rad: 1.2       # The most that a bundle may ask for in place of that.
joint_overtravel_rad: 0.3   # A measured angle this far outside its range. Folded knees read 0.12 past theirs.
action_rad: 4.0             # The policy asks for a target this far from its default pose.
saturation_share: 0.95      # A motor is saturated above this share of its torque limit,
saturation_duty: 0.5        # and may be so for this share of the time,
saturation_window_s: 1.0    # averaged over about this long.
stop_on_command_timeout: true  # The robot reports that commands are not reaching it.

# Of hip, thigh and calf, or one number for all; N·m·s/rad. Soft thighs let a moving robot fold instead of toppling.
damping_kd: [5.0, 2.0, 3.3]

# A bundle with higher gains is refused.
max_kp: 100.0               # N·m/rad
max_kd: 5.0                 # N·m·s/rad

# These warn, then lie the robot down. One owner's firmware cut a motor at 79 °C.
motor_warn_c: 70
motor_lie_down_c: 77
motor_cooling_c: 5          # Each of those two holds until the motor is this much cooler.
battery_warn_percent: 20
battery_lie_down_percent: 10
remote_lost_s: 0.5
guard_lost_s: 0.5
walk_off_s: 30.0            # On steep ground it stays up this much longer, so that it can be walked off,
battery_walk_off_s: 120.0   # and this much for a low battery.

# The guard damps for `guard_damping_s` when the controller has been silent for `controller_lost_s`.
controller_lost_s: 0.085
guard_damping_s: 8.0        # Outlasts the slowest sinking seen in simulation.

# Velocity commands. A bundle's trained ranges apply as well.
command_timeout_s: 0.5
robot_speed_m_s: 0.5        # On the real robot only.
robot_yaw_rate_rad_s: 1.0   # Likewise.
acceleration_m_s2: 2.0
yaw_acceleration_rad_s2: 4.0
stick_dead_zone: 0.1

# Standing up, standing and lying down.
stand_kp: 60.0
stand_kd: 5.0
stand_up_s: 2.5
lie_down_s: 2.0
get_up_s: 8.0               # A fallen robot that is not up after this long is damped.
stand_up_torque_share: 0.48  # Of each motor's limit: a surge can trip the battery's protection.

# The damping left in each motor when the host computes torques, N·m·s/rad.
host_motor_kd: 0.5

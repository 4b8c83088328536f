<?xml version="1.0"?>
<package format="3">
  <name>go2_policy</name>
  <version>0.1.0</version>
  <description>Runs a learned walking policy on a Unitree Go2, behind a state machine and a safety layer.</description>
  <maintainer email="go2-stack@example.org">the go2-stack authors</maintainer>
  <license>BSD-3-Clause</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>go2_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- The rest is newer than the distributions carry, and comes from pip: see docs/install.md. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

<?xml version="1.0"?>
<package format="3">
  <name>go2_sim_bridge</name>
  <version>0.1.0</version>
  <description>A MuJoCo Go2 that speaks the real robot's DDS protocol.</description>
  <maintainer email="go2-stack@example.org">the go2-stack authors</maintainer>
  <license>BSD-3-Clause</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>go2_msgs</exec_depend>
  <exec_depend>go2_policy</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <!-- MuJoCo and viser are pinned, and come from pip: see docs/install.md. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

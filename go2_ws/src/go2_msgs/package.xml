<?xml version="1.0"?>
<package format="3">
  <name>go2_msgs</name>
  <version>0.1.0</version>
  <description>Messages, services and actions of go2-stack, where no standard one fits.</description>
  <maintainer email="go2-stack@example.org">the go2-stack authors</maintainer>
  <license>BSD-3-Clause</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>

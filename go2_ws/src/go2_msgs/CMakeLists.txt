cmake_minimum_required(VERSION 3.12)
project(go2_msgs)

find_package(ament_cmake REQUIRED)
find_package(action_msgs REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(go2_msgs
  action/PlayMotion.action
  msg/Gait.msg
  msg/PolicyStep.msg
  msg/Status.msg
  srv/InjectFault.srv
  srv/LoadPolicy.srv
  DEPENDENCIES geometry_msgs std_msgs
)
ament_export_dependencies(rosidl_default_runtime)
ament_package()

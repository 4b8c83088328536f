"""The simulated robot's ROS 2 adapter."""

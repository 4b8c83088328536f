"""As much of ROS 2's `launch` as our launch files use, for machines that cannot install it."""

"""What a launch starts, said once for the launch files and `go2 launch`. Needs no ROS."""

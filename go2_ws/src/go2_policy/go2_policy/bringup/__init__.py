"""What a launch starts, said once for the launch files and `go2 launch`.

`ros2 launch` runs on the system's Python, so the plan imports no package that only pip provides.
"""

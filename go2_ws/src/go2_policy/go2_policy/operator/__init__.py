"""What a person asks of the robot, by remote, joystick or request, and whose command counts."""

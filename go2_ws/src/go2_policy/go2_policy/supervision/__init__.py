"""The control loop: who has the robot, what may be asked, and which behaviour runs."""

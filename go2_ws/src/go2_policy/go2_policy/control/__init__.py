"""The control loop: who has the robot, which behaviour runs, and its settings."""

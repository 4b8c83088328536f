"""Writing a log beside the control loop, and running one again."""

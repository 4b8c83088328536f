"""The gate, the stops and the guard: what keeps a command from harming the robot."""

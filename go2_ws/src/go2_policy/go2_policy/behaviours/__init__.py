"""What the robot can do with its motors, and the parts that those behaviours are made of."""

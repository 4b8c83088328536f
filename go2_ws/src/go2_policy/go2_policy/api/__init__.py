"""`Go2`: the robot for a Python program."""

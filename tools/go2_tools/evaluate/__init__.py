"""The pre-flight check: a bundle in many simulated trials, through the code that runs on the robot."""

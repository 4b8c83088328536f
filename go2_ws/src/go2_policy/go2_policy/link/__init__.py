"""How states and commands travel between the controller and a robot, real or simulated."""

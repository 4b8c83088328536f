"""What can be made to go wrong with the simulated robot, and when."""

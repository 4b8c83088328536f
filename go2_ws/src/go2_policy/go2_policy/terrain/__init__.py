"""The ground, described once for training, the check and the simulator."""

"""The simulated robot's end of DDS."""

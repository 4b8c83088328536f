"""The robot's messages as bytes, for DDS, the simulator and logs alike."""

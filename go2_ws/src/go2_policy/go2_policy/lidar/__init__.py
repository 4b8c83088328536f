"""From the lidar's raw clouds to a height map and a laser scan."""

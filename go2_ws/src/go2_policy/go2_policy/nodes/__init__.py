"""ROS 2 adapters, with no logic of their own. They use what Foxy, Humble and Jazzy share."""

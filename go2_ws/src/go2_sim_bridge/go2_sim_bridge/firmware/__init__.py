"""What the robot's own software does: its states, its services and its built-in controller."""

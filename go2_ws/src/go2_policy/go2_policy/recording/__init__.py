"""Logs: writing them beside the control loop, reading them, and running them again."""

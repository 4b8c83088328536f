"""The policy file format, and the controller that runs it."""

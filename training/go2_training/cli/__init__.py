"""The commands that need the training package."""

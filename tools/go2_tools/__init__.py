"""Checks, scores, imports and exports policies, and fits a robot to its logs."""

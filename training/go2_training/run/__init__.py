"""A training run: its processes, its loop and its folder; and recipes of several."""

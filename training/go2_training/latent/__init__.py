"""A motion tracker, and tasks that act through it once it is frozen."""

"""The task of getting up after a fall."""

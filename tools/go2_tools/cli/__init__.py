"""The commands that work on bundles and logs."""

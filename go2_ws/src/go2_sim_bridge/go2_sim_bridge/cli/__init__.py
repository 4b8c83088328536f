"""The `go2` commands that need the simulator."""

"""The `go2` command."""

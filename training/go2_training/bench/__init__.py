"""What `go2 bench` measures. Each module has `run() -> dict`, with a baseline from the same run."""

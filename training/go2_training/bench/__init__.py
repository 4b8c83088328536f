"""What `go2 bench` measures. Each module has `run() -> dict` of figures, with a baseline from the same run."""

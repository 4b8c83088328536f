"""The motion library: clips as tensors, and which stretch of which to train on next."""

"""What the controller tells: its modes, snapshots, events and timing."""

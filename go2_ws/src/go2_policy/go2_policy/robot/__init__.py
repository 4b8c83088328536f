"""The Go2 itself: joints, limits, geometry, and the records that describe its state."""

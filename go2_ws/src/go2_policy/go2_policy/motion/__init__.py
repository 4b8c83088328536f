"""Motion clips: what a tracker follows, the formats they come in, and their checks."""

"""A MuJoCo Go2 that speaks the real robot's protocol."""

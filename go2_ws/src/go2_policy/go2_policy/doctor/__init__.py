"""`go2 doctor`: what stands between this computer and a first walk."""

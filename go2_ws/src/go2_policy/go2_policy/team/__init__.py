"""Teams of robots: what the pool, the trainer and the team node share.

A point or a vector on the floor is one complex number, x + iy, in the world's frame.
"""

"""Trains Go2 policies, and measures how fast the stack runs and learns."""

"""PPO, and what makes a run of it."""

"""What a task and an algorithm ask of each other, imitation, and PPO."""

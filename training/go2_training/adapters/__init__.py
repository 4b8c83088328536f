"""The environment, as other projects' learners expect it."""

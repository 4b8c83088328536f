"""How a run's config comes about: anew, from a parent or on resuming. Nothing here imports torch."""

"""From sensors to observations and from actions to torques: batched, on numpy and torch alike."""

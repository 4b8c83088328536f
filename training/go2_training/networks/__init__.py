"""Actors and critics: their sizes, their symmetry, and their way into a bundle and back."""

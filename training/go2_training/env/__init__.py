"""The Walk-These-Ways environment, as small terms over a backend."""

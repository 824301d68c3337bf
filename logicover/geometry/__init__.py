"""Distances, and the indexes that propose near pairs."""

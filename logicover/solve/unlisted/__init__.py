"""Solves a program whose `min` and `max` terms have too many options to list."""

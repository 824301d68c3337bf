"""Solving general programs: an integer program for any of them, and searches for the shapes that grow large."""

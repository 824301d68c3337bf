"""Evaluates a spec as it was written on an answer. It shares nothing with the normaliser or the solvers."""

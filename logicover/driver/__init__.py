"""Runs the stages in order, and builds the result."""

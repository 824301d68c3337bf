"""Weights on centres: a convex master on a working set, and pricing over a finite set or all of space."""

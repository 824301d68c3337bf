"""The methods for covers: greedy, the LP methods, the exact solver and the search."""

"""Workers that find answers to any model: greedy, local search and large neighbourhood search."""

"""A worker for maximum coverage under a budget, and for partial cover."""

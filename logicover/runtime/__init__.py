"""What every stage runs on: the budget, cancelling, kernels and their cache, and cleaning up."""

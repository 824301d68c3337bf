"""Ways to find the pairs of rows and candidates at which a conjunction is not false."""

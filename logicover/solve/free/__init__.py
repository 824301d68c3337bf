"""The fewest centres, anywhere in space, such that each row has one in one of its balls."""

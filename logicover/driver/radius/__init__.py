"""The smallest radius or largest separation: a search over the values of a param that is itself an objective."""

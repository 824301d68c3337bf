"""A family with a cost for each of very many pairs: the cheapest few are held, and the rest are priced."""

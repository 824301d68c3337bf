"""Covers with free centres: `choose S ⊆ space(X)`."""

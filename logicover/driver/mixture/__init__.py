"""Mixtures: from the spec and its data to a verified result."""

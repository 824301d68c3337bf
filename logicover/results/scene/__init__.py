"""What a picture of a result shows, as arrays."""

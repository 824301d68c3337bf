"""Workers that bound any model, and what they share with the bound on covers."""

"""Evaluates expressions on whole tables of bindings at once, and plans the joins that quantifiers need."""

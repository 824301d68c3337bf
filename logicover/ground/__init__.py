"""Clauses to rows: each clause is a query, and nothing is unrolled."""

"""The search behind `auto`: presolve, local search, Lagrangian bounds and HiGHS, on covers without helpers."""

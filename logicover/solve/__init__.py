"""The methods that solve a program; `methods.solve` is the way in."""

"""Who serves whom: the rows of each hit, or new points, with their nearest members."""

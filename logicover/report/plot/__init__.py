"""Pictures of results. Only this package imports Matplotlib."""

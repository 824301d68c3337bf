"""Pictures of results. Only this package imports Matplotlib."""

import logging

# With no handler, what Matplotlib logs while it loads goes to stderr: that a home is read-only, or its cache is new.
_quiet = logging.NullHandler()
logging.getLogger("matplotlib").addHandler(_quiet)
try:
    import matplotlib.font_manager  # noqa: F401
finally:
    logging.getLogger("matplotlib").removeHandler(_quiet)

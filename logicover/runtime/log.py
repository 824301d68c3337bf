"""The `logicover` logger, which is silent until a program gives it a handler."""

import logging

LOGGER = logging.getLogger("logicover")
LOGGER.addHandler(logging.NullHandler())

FOREWARNINGS = LOGGER.getChild("slow")
"""Of work that takes unusually long. The command prints these at once."""

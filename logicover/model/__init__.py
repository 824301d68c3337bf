"""The typed model that the workers search: binary decisions, values defined from them, and blocks of constraints."""

"""Workers that can prove an answer optimal."""

"""The members of an answer as the user's own rows, with what each of them does."""

"""What is made of a result: text, files, tables, assignments, scenes and plots."""

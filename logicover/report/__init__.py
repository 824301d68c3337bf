"""What results look like on a terminal and in files."""

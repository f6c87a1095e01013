"""What is kept about each user and anonymous client between sessions."""

"""The HTTP endpoints and the console."""

"""What `evaluate` and `interests` print and draw."""

"""From what the memory recalls to a verdict, a risk and its explanation."""

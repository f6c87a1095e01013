"""The default memory: Hopfield networks over several views of a session."""

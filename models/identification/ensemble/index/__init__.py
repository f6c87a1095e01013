"""Everybody's histories and the counts over them: how common a feature is, and whom to score for a session."""

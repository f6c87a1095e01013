"""Encodes the output streams and alerts, and writes them to a state folder's files."""

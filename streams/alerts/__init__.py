"""Findings in the formats of other tools, and their delivery."""

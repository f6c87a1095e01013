"""Names the user behind each browsing session, and alerts when an account is in other hands.

In a clone, `models` and `streams` here are links to the two top-level folders.
"""

"""Tags, and the C1–C7 patterns in which they recur."""

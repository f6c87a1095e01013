"""The output streams, and the formats of alerts."""

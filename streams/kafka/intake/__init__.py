"""Reads the source topics, and packs their events for the partition that owns each user."""

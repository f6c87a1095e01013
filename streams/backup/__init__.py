"""Copying a store to a file while the service runs, and from the file into an empty store of either kind."""

from clickprint.streams.backup.transfer import back_up, restore

__all__ = ["back_up", "restore"]

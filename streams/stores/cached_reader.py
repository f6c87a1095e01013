"""Reading a partition that this process holds, without fetching again what it has lately written."""

from collections import OrderedDict
from collections.abc import Sequence

from clickprint.models.state import Table, Writes
from clickprint.streams.stores.base import PartitionReader, Store

_TABLES: tuple[Table, ...] = "users", "clients", "counted"  # No key is in two of them.
_ENTRY_BYTES = 250  # What Python needs beside the value.


class CachedReader(PartitionReader):
    """Keeps accounts and their rows as they are stored, which is far smaller than decoded. Use it from one thread."""

    def __init__(self, store: Store, partition: int) -> None:
        super().__init__(store, partition)
        self._values, self._bytes = OrderedDict[str, bytes](), 0  # The least recently written comes first.

    def fetch(self, table: Table, keys: Sequence[str]) -> list[bytes | None]:
        if table not in _TABLES:
            return super().fetch(table, keys)
        missing = [key for key in keys if key not in self._values]
        fetched = dict(zip(missing, super().fetch(table, missing), strict=True))
        return [self._values.get(key) or fetched[key] for key in keys]

    def committed(self, writes: Writes, most_bytes: int) -> None:
        """Take in a commit's writes, and then drop the oldest past `most_bytes`."""
        values = self._values
        for table in _TABLES:
            for key, entry in writes.get(table, {}).items():
                if (before := values.pop(key, None)) is not None:
                    self._bytes -= len(before) + _ENTRY_BYTES
                if entry:
                    values[key] = entry.value
                    self._bytes += len(entry.value) + _ENTRY_BYTES
        while self._bytes > most_bytes:
            self._bytes -= len(values.popitem(last=False)[1]) + _ENTRY_BYTES

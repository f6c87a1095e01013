"""What a web process keeps in memory to filter and sort the lists of findings and of users."""

from clickprint.streams.stores.indexes.findings import FindingIndex, FindingRow
from clickprint.streams.stores.indexes.text import searchable
from clickprint.streams.stores.indexes.users import Order, Search, UserIndex

__all__ = ["FindingIndex", "FindingRow", "Order", "Search", "UserIndex", "searchable"]

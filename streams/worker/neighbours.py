"""The other partitions of a store, as far as joining pageviews to a login needs them."""

from collections import defaultdict
from typing import NamedTuple

from clickprint.models.ids import partition_of
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.checkpoint import read_checkpoints


class Neighbours(NamedTuple):
    """As partition `number` of `partitions` sees them. The methods are those of `logins.Partitions`."""

    store: Store
    number: int
    partitions: int

    def owns(self, key: str) -> bool:
        return partition_of(key, self.partitions) == self.number

    def fetch_logins(self, keys: list[str]) -> list[bytes | None]:
        if not keys:
            return []
        wanted = defaultdict(list)
        for key in keys:
            wanted[partition_of(key, self.partitions)].append(key)
        rows = {number: iter(values) for number, values in self.store.fetch_each("logins", wanted).items()}
        return [next(rows[partition_of(key, self.partitions)]) for key in keys]

    def reached(self) -> int:
        checkpoints = read_checkpoints(self.store, self.partitions)
        return min(one.clock.now for number, one in enumerate(checkpoints) if number != self.number)

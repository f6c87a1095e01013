"""The other partitions of a store, as far as joining pageviews to a login needs them."""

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
        return self.store.fetch_by_owner("logins", self.partitions, keys)

    def reached(self) -> int:
        checkpoints = read_checkpoints(self.store, self.partitions)
        return min(one.clock.now for number, one in enumerate(checkpoints) if number != self.number)

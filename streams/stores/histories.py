"""The table `histories`: what the model has learned of each user, by the user's key and in the user's partition."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from operator import itemgetter

from msgspec import Struct, msgpack

from clickprint.models.ids import owner_key
from clickprint.models.state import Entry
from clickprint.streams.stores.base import Store

_PAGE = 500


class StoredHistory(Struct, array_like=True, gc=False):
    """`blob` is what `UserModel.drain` gave. `active` is the event time of its last change, and the entry's stamp."""

    user: str
    blob: bytes
    active: int = 0

    def entry(self) -> Entry:
        """As it is written."""
        return Entry(msgpack.encode(self), self.active)


decode_history = msgpack.Decoder(StoredHistory).decode


def read_history(store: Store, partitions: int, user: str) -> bytes | None:
    """A user's history as `UserModel.drain` gave it, or None if there is none. Safe to call from any thread."""
    [(_, history)] = read_histories(store, partitions, [owner_key(user)])
    return history.blob if history else None


def read_histories(store: Store, partitions: int, keys: list[str]) -> Iterator[tuple[str, StoredHistory | None]]:
    """Each key with its history, in order, fetched a page at a time."""
    for first in range(0, len(keys), _PAGE):
        page = keys[first : first + _PAGE]
        for key, value in zip(page, store.fetch_by_owner("histories", partitions, page), strict=True):
            yield key, decode_history(value) if value else None


def recently_active(store: Store, partitions: Iterable[int], limit: int) -> list[str]:
    """The keys of up to `limit` histories in these partitions that changed last, the latest last."""
    numbers = list(partitions)
    each = min(limit, 2 * limit // len(numbers) + 100)  # Keys are hashes, so no partition has much over its share.
    stamped = [one for number in numbers for one in store.latest(number, "histories", each)]
    return [key for key, _ in reversed(nlargest(limit, stamped, key=itemgetter(1)))]

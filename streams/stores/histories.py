"""Reading users' histories from a store."""

from msgspec import msgpack

from clickprint.models.ids import owner_key
from clickprint.streams.stores.base import Store


def read_history(store: Store, partitions: int, user: str) -> bytes | None:
    """A user's history as `UserModel.drain` gave it, or None if there is none. Safe to call from any thread."""
    key = owner_key(user)
    value = next((change.value for change in store.all_changes() if change.key == key), None)
    return msgpack.decode(value, type=tuple[str, bytes])[1] if value else None

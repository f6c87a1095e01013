"""The header by which a record of the `packed` or `posted` topic says which deployment wrote it."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from clickprint.streams.stores.base import Store

_HEADER = "clickprint-deployment"


class Signature(NamedTuple):
    """A store's identity, and a hash of its address, which stays the same if the store is lost and rebuilt."""

    identity: str
    address: str

    @classmethod
    def of(cls, store: Store) -> "Signature":
        """The signature of a store whose layout is settled."""
        return cls(store.identity, blake2b(store.name.encode(), digest_size=4).hexdigest())

    @classmethod
    def among(cls, headers: Iterable[tuple[str, bytes | None]] | None) -> "Signature | None":
        """The signature in a record's headers, if it has one."""
        for name, value in headers or ():
            if name == _HEADER and value:
                identity, _, address = value.decode(errors="replace").partition("@")
                return cls(identity, address)
        return None

    def header(self) -> tuple[str, bytes]:
        """As a Kafka record header."""
        return _HEADER, f"{self.identity}@{self.address}".encode()

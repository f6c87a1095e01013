"""A list that is kept encoded. An account is read and written with every session, and its past seldom is."""

from typing import TypeVar

from msgspec import Struct, msgpack

T = TypeVar("T")

_ARRAY = b"\xdd"  # In msgpack, this and a length of four bytes start an array.


class Packed(Struct, array_like=True, gc=False):
    """
    >>> packed = Packed()
    >>> packed.append("a"), packed.append("b")
    (None, None)
    >>> packed.unpack(msgpack.Decoder(list[str]))
    ['a', 'b']
    """

    count: int = 0
    data: bytes = b""

    def append(self, item: object) -> None:
        """Add an item as it is now. Later changes to it are not kept."""
        self.count += 1
        self.data += msgpack.encode(item)

    def unpack(self, decoder: "msgpack.Decoder[list[T]]") -> list[T]:
        """Copies of the items."""
        return decoder.decode(_ARRAY + self.count.to_bytes(4) + self.data)

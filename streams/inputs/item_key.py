"""The hash of items, and the secret --item-key with which nobody else can test a guessed URL against one."""

from collections.abc import Callable
from hashlib import blake2s

from xxhash import xxh32_intdigest

KEY_CHARS = 32  # The fewest. Whoever has a store can try keys against it, so a password is not enough.


def item_hasher(key: str | None) -> Callable[[bytes], int]:
    """A function that gives 32 bits: keyed BLAKE2s, or xxHash if there is no key."""
    if key is None:
        return xxh32_intdigest
    keyed = blake2s(key=_derived(key, b"item"), digest_size=4)

    def hashed(data: bytes) -> int:
        state = keyed.copy()
        state.update(data)
        return int.from_bytes(state.digest())

    return hashed


def key_check(key: str | None) -> str:
    """Text that tells one key from another, and is of no help in hashing. It is empty if there is no key.

    >>> key_check("0123456789abcdef" * 2) == key_check("0123456789abcdef" * 2 + "\\n") != key_check(None) == ""
    True
    """
    return "" if key is None else _derived(key, b"check")[:6].hex()


def key_difference(theirs: str, ours: str) -> str:
    """How two unequal key checks differ, in words that follow "was written".

    >>> key_difference("", "9f2c")
    'without --item-key, and this process has one'
    """
    if theirs and ours:
        return "with another --item-key than this process has"
    return "with --item-key, and this process has none" if theirs else "without --item-key, and this process has one"


def _derived(key: str, purpose: bytes) -> bytes:
    """Spaces around the key do not count, since a file of secrets often ends in a line break."""
    return blake2s(key.strip().encode(errors="surrogateescape"), person=purpose).digest()

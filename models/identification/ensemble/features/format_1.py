"""Reads the histories and held sessions of stored format 1.

Format 1 hashed features as this one does, but kept the three levels of place in one view, and had no items, devices
or pace. A session's own keys say which level a match belongs to, so stored places need only be
shared out roughly, between hosts and sections.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.compiled import Keys
from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.features.views import (
    DEVICE_SALT,
    SECTION,
    SESSION,
    VIEWS,
    hash_of,
    key_of,
)
from clickprint.models.identification.records import client_hash
from clickprint.models.time import MINUTE

# A key's low three bits were its view.
_PLACES, _STEPS, _LEADS, _FIRST_OF_ORDER = range(4)
_MOST_STEPS, _LEVELS = 64, 3

# Where the parts of a history were, in 32-bit words. An entry was the low 22 bits of a key and then its session's
# number. The directory said, in half-words, where the entries of each value of the key's top ten bits began.
_IDS, _MINUTES, _DIRECTORY, _ENTRIES, _PADDING = 2, 130, 514, 1027, 16


class Known(NamedTuple):
    """What an account tells of a session that its history did not keep."""

    client: str | None = None
    duration: int = 0
    pageviews: int = 0


def convert_history(blob: bytes, known: Mapping[str, Known]) -> bytes:
    """A history in today's form. `known` is by session id. Raises ClickprintError if the blob is damaged."""
    if blob.startswith(history.MAGIC):
        return blob
    by_hash, converted = {hash_of(session_id): one for session_id, one in known.items()}, history.unpack(b"")
    try:
        words = np.frombuffer(blob, np.uint32)
        entries, starts = words[_ENTRIES:-_PADDING], words[_DIRECTORY:_ENTRIES].view(np.uint16)[:1025].astype(int)
        keys = np.repeat(np.arange(1024, dtype=np.uint32), np.diff(starts)) << 22 | entries >> 10
        places = keys[keys % 8 == _PLACES]
        if len(places) == _LEVELS * words.item(0) and len(np.unique(places)) == _LEVELS:
            # Every page was the one `host/*/*`, which says nothing, and which today's pages would not match.
            keys, entries = keys[:0], entries[:0]
        for number in range(words.item(0)):
            id_hash, minute = words.item(_IDS + number), words.item(_MINUTES + number)
            features = _features(keys[entries % 1024 == number], id_hash, minute, by_hash.get(id_hash, Known()))
            converted = history.add(*converted, *history.unpack(features))[0]
    except (ValueError, IndexError, OverflowError):
        raise ClickprintError("A stored history is damaged. Restore the store.") from None
    # Sections were often collapsed to `*` then, so a history's never being new to them says nothing of today's.
    sessions = converted[0]
    sessions["new"][:, SECTION] = np.maximum(sessions["new"][:, SECTION], (sessions["sizes"][:, SECTION] * 0.7).round())
    return history.encode(converted)


def convert_features(trace: bytes, session_id: str, known: Known) -> bytes:
    """One session's features in today's form. They were its minute, and then a key in the high half of each word."""
    words = np.frombuffer(trace, np.uint64)
    return _features((words[1:] >> 32).astype(np.uint32), hash_of(session_id), words.item(0) & 0xFFFFFFFF, known)


def _features(keys: Keys, id_hash: int, minute: int, known: Known) -> bytes:
    views, keys = keys % 8, (keys >> 3 << 3).astype(np.uint32)
    places, pages = keys[views == _PLACES], np.count_nonzero(views == _STEPS)
    # With as many places as pages, each page was a bare host. Otherwise they are taken to be on one site.
    hosts = len(places) if len(places) <= pages or pages == _MOST_STEPS else 1
    client = [key_of(client_hash(known.client), DEVICE_SALT)] if known.client else []
    parts = {
        "host": places[:hosts],
        "section": places[hosts:],
        "client": np.array(client, np.uint32),
        "leads": keys[views == _LEADS],
        "order": keys[views >= _FIRST_OF_ORDER],
    }
    record = np.zeros(1, SESSION)
    record["id"], record["start"], record["end"] = id_hash, minute, minute + known.duration // MINUTE
    record["pageviews"] = min(known.pageviews or pages or 1, 0xFFFF)
    record["sizes"] = [len(parts.get(view, ())) for view in VIEWS]
    return record.tobytes() + b"".join(part.tobytes() for part in parts.values())

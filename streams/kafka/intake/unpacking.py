"""A limit on what one compressed Kafka batch may take up once it is unpacked.

A broker limits only a batch's compressed size, and aiokafka unpacks a batch whole, with no setting for a limit. So
the intake process replaces aiokafka's decoders, and the class through which it walks over fetched batches. Snappy is
left alone, since it cannot compress by much.
"""

from collections.abc import Iterator
from functools import partial
from mmap import mmap
from types import SimpleNamespace
from typing import Any

import cramjam
from aiokafka.consumer import fetcher
from aiokafka.record._crecords import default_records
from aiokafka.record.memory_records import MemoryRecords

from clickprint.streams.inputs.limits import MIB, RECORD_BYTES

BATCH_BYTES = 128 * MIB

UNREADABLE = b"an unreadable batch"
"""The value, to be compared with `is`, of the one record that stands for a batch which could not be unpacked."""

_USUAL_BYTES = MIB  # Kafka's default limit on a batch that is not compressed.


def limit_unpacking() -> None:
    """Apply the limit to every consumer of this process."""
    for codec in ("gzip", "lz4", "zstd"):
        setattr(default_records, f"{codec}_decode", partial(_unpack, getattr(cramjam, codec)))
    fetcher.MemoryRecords = _Batches


def _unpack(codec: Any, packed: bytes) -> bytes:
    with mmap(-1, BATCH_BYTES) as buffer:  # Only the pages that are written take up memory.
        _Batch.last_size = codec.decompress_into(packed, buffer)
        return buffer[: _Batch.last_size]


class _Batch:
    """A batch whose records are safe to hold by the hundred."""

    last_size = 0  # Of the batch that was unpacked last.

    def __init__(self, batch: Any) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __next__(self) -> Any:
        return next(self._batch)

    def __iter__(self) -> Iterator[Any]:
        _Batch.last_size = 0
        try:
            records: Iterator[Any] = iter(self._batch)  # This unpacks it.
        except cramjam.DecompressionError:
            return iter([_bare(self._batch.next_offset - 1, -1, UNREADABLE)])
        if _Batch.last_size <= _USUAL_BYTES:
            return records
        # A value that is cut here is still too large, and is rejected as such.
        return (_bare(one.offset, one.timestamp, one.value and one.value[: RECORD_BYTES + 1]) for one in _each(records))


class _Batches:
    def __init__(self, fetched: bytes) -> None:
        self._batches = MemoryRecords(fetched)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batches, name)

    def next_batch(self) -> _Batch:
        return _Batch(self._batches.next_batch())


def _each(records: Iterator[Any]) -> Iterator[Any]:
    """A batch refuses a second `iter` once it has been read from, and this asks for none."""
    return iter(partial(next, records, None), None)


def _bare(offset: int, timestamp: int, value: bytes | None) -> SimpleNamespace:
    """A record without the key and headers, which intake does not read."""
    unused = {"timestamp_type": 0, "key": None, "checksum": None, "headers": ()}
    return SimpleNamespace(offset=offset, timestamp=timestamp, value=value, **unused)

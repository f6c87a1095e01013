"""Packs: what intake hands to the agents. Hundreds of events share one record, which names the range it covers.

A partition's range starts where its last one that held anything ended, and it gets empty ones in between. So it sees
each source's offsets without a break, and can tell a repeat, which it trims, from a gap, which it reports.
A range that is too large for one record is split between offsets, and a single offset into numbered pieces.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import DecodeError, Raw, Struct, msgpack
from msgspec.structs import astuple, replace

from clickprint.models.errors import ClickprintError
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.commands import Command
from clickprint.models.records import Claim, Pageview, Rejected
from clickprint.models.sessions.cookies import is_cookie
from clickprint.streams.inputs.parser import Parsed

RECORD_BYTES = 900_000  # Under Kafka's default limit.
POSTED_BYTES = RECORD_BYTES // 2
MOST_LISTED = 100
"""The rejected events of one record that are each published. A Segment batch can hold a thousand times as many."""

VERSION = 2
"""Of a pack. It goes up whenever an older worker would misread one."""


class Batch(Struct, array_like=True):
    """Decoded events and commands from some records. Each item carries the offset of its record."""

    pageviews: list[Pageview] = []
    rejected: list[tuple[int, Rejected]] = []
    skipped: list[int] = []
    commands: list[tuple[int, Command]] = []
    unlisted: list[tuple[int, str, int]] = []  # Rejected events that are only counted: their reason and number.
    claims: list[Claim] = []  # Of pageviews that are in other partitions' shares.

    @classmethod
    def of(cls, parsed: Parsed, offsets: Sequence[int] = (0,)) -> "Batch":
        """A skip is put at an offset that gave nothing else, if there is one."""
        skipped = []
        if parsed.skipped:
            used = {one.offset for one in parsed.pageviews} | {one.offset for one in parsed.rejected}
            skipped = [offset for offset in offsets if offset not in used][: parsed.skipped]
            skipped += [offsets[-1]] * (parsed.skipped - len(skipped))
        batch = cls(parsed.pageviews, [(rejected.offset, rejected) for rejected in parsed.rejected], skipped)
        if len(batch.rejected) > MOST_LISTED:
            batch._list_fewer()
        return batch

    def __len__(self) -> int:
        return sum(map(len, astuple(self)))

    def between(self, start: int, end: int) -> "Batch":
        """The items with offsets from `start` up to, but without, `end`."""
        return Batch(
            [pageview for pageview in self.pageviews if start <= pageview.offset < end],
            [rejected for rejected in self.rejected if start <= rejected[0] < end],
            [offset for offset in self.skipped if start <= offset < end],
            [command for command in self.commands if start <= command[0] < end],
            [unlisted for unlisted in self.unlisted if start <= unlisted[0] < end],
            [claim for claim in self.claims if start <= claim.offset < end],
        )

    def extend(self, other: "Batch", offset: int | None = None) -> None:
        """Add the whole of another batch. With an `offset`, all of it counts as the record there."""
        if offset is not None:
            for pageview in other.pageviews:
                pageview.offset = offset
            other = Batch(
                other.pageviews,
                [(offset, rejected) for _, rejected in other.rejected],
                [offset] * len(other.skipped),
                [(offset, command) for _, command in other.commands],
                [(offset, reason, count) for _, reason, count in other.unlisted],
            )
        for items, more in zip(astuple(self), astuple(other), strict=True):
            items += more

    def split(self, most_bytes: int) -> Iterator["Batch"]:
        """Batches that extend one another to this one, and each encode to at most so many bytes if one item does."""
        if len(self) <= 1 or len(msgpack.encode(self)) <= most_bytes:
            yield self
            return
        first, second, left = Batch(), Batch(), len(self) // 2
        for items, head, tail in zip(astuple(self), astuple(first), astuple(second), strict=True):
            head += items[:left]
            tail += items[left:]
            left -= len(head)
        yield from first.split(most_bytes)
        yield from second.split(most_bytes)

    def shares(self, partitions: int, home: int) -> list["Batch"]:
        """Pageviews go to their owner's partition, commands to all, and the rest to `home`.

        The partition of a cookie is told of each claimed pageview on it.
        """
        shares = [Batch(commands=self.commands) for _ in range(partitions)]
        shares[home].rejected, shares[home].skipped, shares[home].unlisted = self.rejected, self.skipped, self.unlisted
        for pageview in self.pageviews:
            own, cookies = _partitions(pageview.user, pageview.client, partitions)
            shares[own].pageviews.append(pageview)
            if cookies != own and pageview.user and pageview.client:
                shares[cookies].claims.append(Claim(pageview.time, pageview.user, pageview.client, pageview.offset))
        return shares

    def _list_fewer(self) -> None:
        listed, unlisted, kept = Counter[int](), Counter[tuple[int, str]](), []
        totals = Counter(offset for offset, _ in self.rejected)
        for offset, rejected in self.rejected:
            listed[offset] += 1
            if listed[offset] > MOST_LISTED:
                unlisted[offset, rejected.reason] += 1
                continue
            if listed[offset] == MOST_LISTED < totals[offset]:
                rejected.detail += f" {totals[offset] - MOST_LISTED:,} more events of this record were rejected."
            kept.append((offset, rejected))
        self.rejected, self.unlisted = kept, [(*cause, count) for cause, count in unlisted.items()]


class SourceRange(Struct, array_like=True):
    """One partition's share of a source's offsets from `start` up to `end`.

    `run` changes whenever intake seeks. `origin` says that nothing can be had before `start`. The three times are
    those of `Watermark.report`. If there are several `pieces`, they count only together.
    """

    source: str
    batch: Batch
    wall: int
    progress: int = 0
    drained: int = 0
    start: int = 0
    end: int = 0
    run: str = ""
    origin: bool = True
    piece: int = 0
    pieces: int = 1


class Sources(Struct, array_like=True):
    """All that event time must wait for, as of `listed` on the wall clock.

    `changes` is the sum of all partitions' `Checkpoint.changes`. While it stays the same, a worker has none to follow.
    """

    listed: int
    names: list[str]
    optional: list[str] = []
    changes: int = 0


class Pack(Struct, array_like=True):
    """One record of the `packed` topic: a partition's share of some ranges, and the list of all sources."""

    sources: Sources
    ranges: list[SourceRange]
    version: int = 1


class UnreadablePack(ClickprintError, DecodeError):
    """A record of the `packed` topic that cannot be applied. The message says why, and quotes none of it."""


class _Versioned(Struct, array_like=True):
    """What every version of a pack has."""

    sources: Raw
    ranges: Raw
    version: int = 1


_decode_versioned = msgpack.Decoder(_Versioned).decode
_decode_pack = msgpack.Decoder(Pack).decode
decode_batch = msgpack.Decoder(Batch).decode


def decode_pack(value: bytes | None) -> Pack:
    """Raises UnreadablePack if the record is no pack, or has a newer version than this release."""
    try:
        if (version := _decode_versioned(value or b"").version) <= VERSION:
            return _decode_pack(value or b"")
    except (ValueError, RecursionError):
        raise UnreadablePack("it is damaged, or clickprint did not write it") from None
    raise UnreadablePack(f"it has version {version}, and this worker needs an upgrade to read above {VERSION}")


def encode_pack(sources: Sources, ranges: list[SourceRange]) -> Iterator[bytes]:
    """As few records as hold the ranges."""
    parts: list[Raw] = []
    size = len(msgpack.encode(sources))
    room = RECORD_BYTES - size
    for part in (part for source_range in ranges for part in _encode_range(source_range, room)):
        if parts and size + len(part) > RECORD_BYTES:
            yield msgpack.encode((sources, parts, VERSION))
            parts, size = [], RECORD_BYTES - room
        parts.append(Raw(part))
        size += len(part)
    yield msgpack.encode((sources, parts, VERSION))


def encode_batch(batch: Batch) -> Iterator[bytes]:
    """One command, or the events of a request, as records of the `posted` topic."""
    return map(msgpack.encode, batch.split(POSTED_BYTES))


def _encode_range(whole: SourceRange, room: int) -> Iterator[bytes]:
    if len(encoded := msgpack.encode(whole)) <= room:
        yield encoded
    elif whole.end - whole.start <= 1:
        pieces = list(whole.batch.split(room // 2))
        for number, batch in enumerate(pieces):
            yield msgpack.encode(replace(whole, batch=batch, piece=number, pieces=len(pieces)))
    else:
        middle = (whole.start + whole.end) // 2
        first, second = whole.batch.between(whole.start, middle), whole.batch.between(middle, whole.end)
        yield from _encode_range(replace(whole, batch=first, end=middle, progress=0, drained=0), room)
        yield from _encode_range(replace(whole, batch=second, start=middle, origin=False), room)


@lru_cache(1 << 16)
def _partitions(user: str | None, client: str | None, count: int) -> tuple[int, int]:
    """The partition of a pageview's owner, and that of its cookie. Without a cookie they are the same."""
    own = partition_of(owner_key(user, client), count)
    return own, partition_of(owner_key(None, client), count) if user is not None and is_cookie(client) else own

"""Packs: what intake hands to the agents. Hundreds of events share one record, which names the range it covers.

Every round of intake sends every partition a range for each source, even an empty one. So a partition
sees each source's offsets without a break, and can tell a repeat, which it trims, from a gap, which it reports.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Raw, Struct, msgpack
from msgspec.structs import replace

from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.commands import Command
from clickprint.models.records import Pageview, Rejected
from clickprint.streams.inputs.parser import Parsed

RECORD_BYTES = 900_000  # Under Kafka's default limit.


class Batch(Struct, array_like=True):
    """Decoded events and commands from some records. Each item carries the offset of its record."""

    pageviews: list[Pageview] = []
    rejected: list[tuple[int, Rejected]] = []
    skipped: list[int] = []
    commands: list[tuple[int, Command]] = []

    @classmethod
    def of(cls, parsed: Parsed, offsets: Sequence[int] = (0,)) -> "Batch":
        """A skip is put at an offset that gave nothing else, if there is one."""
        skipped = []
        if parsed.skipped:
            used = {one.offset for one in parsed.pageviews} | {one.offset for one in parsed.rejected}
            skipped = [offset for offset in offsets if offset not in used][: parsed.skipped]
            skipped += [offsets[-1]] * (parsed.skipped - len(skipped))
        return cls(parsed.pageviews, [(rejected.offset, rejected) for rejected in parsed.rejected], skipped)

    def __len__(self) -> int:
        return len(self.pageviews) + len(self.rejected) + len(self.skipped) + len(self.commands)

    def between(self, start: int, end: int) -> "Batch":
        """The items with offsets from `start` up to, but without, `end`."""
        return Batch(
            [pageview for pageview in self.pageviews if start <= pageview.offset < end],
            [rejected for rejected in self.rejected if start <= rejected[0] < end],
            [offset for offset in self.skipped if start <= offset < end],
            [command for command in self.commands if start <= command[0] < end],
        )

    def extend(self, other: "Batch", offset: int) -> None:
        """Add the whole of another batch, as the record at one offset."""
        for pageview in other.pageviews:
            pageview.offset = offset
        self.pageviews += other.pageviews
        self.rejected += [(offset, rejected) for _, rejected in other.rejected]
        self.skipped += [offset] * len(other.skipped)
        self.commands += [(offset, command) for _, command in other.commands]

    def shares(self, partitions: int, home: int) -> list["Batch"]:
        """Pageviews go to their owner's partition, commands to all, and the rest to `home`."""
        shares = [Batch(commands=self.commands) for _ in range(partitions)]
        shares[home].rejected, shares[home].skipped = self.rejected, self.skipped
        by_user: dict[str | None, list[Pageview]] = {}
        for pageview in self.pageviews:
            if (share := by_user.get(pageview.user)) is None:
                if pageview.user is None:
                    share = shares[_partition(None, pageview.client, partitions)].pageviews
                else:
                    share = by_user[pageview.user] = shares[_partition(pageview.user, None, partitions)].pageviews
            share.append(pageview)
        return shares


class SourceRange(Struct, array_like=True):
    """One partition's share of a source's offsets from `start` up to `end`.

    `run` changes whenever intake seeks. `origin` says that nothing can be had before `start`. The three times are
    those of `Watermark.report`.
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


class Sources(Struct, array_like=True):
    """All that event time must wait for, as of `listed` on the wall clock."""

    listed: int
    names: list[str]
    optional: list[str] = []


class Pack(Struct, array_like=True):
    """One record of the `packed` topic: a partition's share of some ranges, and the list of all sources."""

    sources: Sources
    ranges: list[SourceRange]


decode_pack = msgpack.Decoder(Pack).decode
decode_batch = msgpack.Decoder(Batch).decode


def encode_pack(sources: Sources, ranges: list[SourceRange]) -> Iterator[bytes]:
    """As few records as hold the ranges."""
    parts: list[Raw] = []
    size = len(msgpack.encode(sources))
    room = RECORD_BYTES - size
    for part in (part for source_range in ranges for part in _encode_range(source_range, room)):
        if parts and size + len(part) > RECORD_BYTES:
            yield msgpack.encode((sources, parts))
            parts, size = [], RECORD_BYTES - room
        parts.append(Raw(part))
        size += len(part)
    yield msgpack.encode((sources, parts))


def encode_batch(batch: Batch) -> Iterator[bytes]:
    """One command, or the events of a request, as records small enough that each fits in a pack."""
    if len(encoded := msgpack.encode(batch)) <= RECORD_BYTES // 2:
        yield encoded
        return
    pageviews, rejected, skipped = len(batch.pageviews) // 2, (len(batch.rejected) + 1) // 2, len(batch.skipped) // 2
    yield from encode_batch(Batch(batch.pageviews[:pageviews], batch.rejected[:rejected], batch.skipped[:skipped]))
    yield from encode_batch(Batch(batch.pageviews[pageviews:], batch.rejected[rejected:], batch.skipped[skipped:]))


def _encode_range(whole: SourceRange, room: int) -> Iterator[bytes]:
    if len(encoded := msgpack.encode(whole)) <= room or whole.end - whole.start <= 1:
        yield encoded
        return
    middle = (whole.start + whole.end) // 2
    first, second = (
        whole.batch.between(whole.start, middle),
        whole.batch.between(middle, whole.end),
    )
    yield from _encode_range(replace(whole, batch=first, end=middle, progress=0, drained=0), room)
    yield from _encode_range(replace(whole, batch=second, start=middle, origin=False), room)


@lru_cache(1 << 16)
def _partition(user: str | None, client: str | None, partitions: int) -> int:
    return partition_of(owner_key(user, client), partitions)

"""Spreading a backup's rows over another number of partitions.

An entry goes to the partition of its owner, whom OWNERS finds. The few that describe a whole partition are merged.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.findings.tracker import decode_finding
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.sessions.open_session import decode_session
from clickprint.models.state import Entry
from clickprint.streams.outputs.records import Records
from clickprint.streams.stores.base import Rows
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.stores.replica import decode_weights
from clickprint.streams.stores.session_log import decode_logged


def _in_key(key: str, value: bytes) -> str:
    return key


def _of_finding(key: str, value: bytes) -> str:
    finding = decode_finding(value)
    return finding.owner if finding.kind == "campaign" else owner_key(finding.user)


def _of_session(key: str, value: bytes) -> str:
    session = decode_session(value)
    return owner_key(session.user, session.client)


def _of_identification(key: str, value: bytes) -> str:
    logged = decode_logged(value)
    return owner_key(logged.user, logged.client)


OWNERS: dict[str, Callable[[str, bytes], str] | None] = {
    **dict.fromkeys(("users", "clients", "closed", "counted", "logins", "histories", "standings"), _in_key),
    **dict.fromkeys(("findings", "resolved", "deliveries"), _of_finding),
    "sessions": _of_session,
    "identifications": _of_identification,
    **dict.fromkeys(("refusals", "inbox", "outbound", "inbound", "openings", "sources", "intruders", "finding_log")),
}
"""For each table, how to get an entry's owner key from its key and value. None stands for partition 0."""

MERGED = ("head", "outbox")
_RELEARNED = ("sites",)  # Keys of `head` that count one partition's traffic, and mean nothing to another.


def repartition(backup: Iterable[Rows], before: int, after: int) -> Iterator[Rows]:
    """The rows of a store with `before` partitions, for one with `after`."""
    heads: list[dict[str, Entry]] = [{} for _ in range(before)]
    unsent: defaultdict[int, Records] = defaultdict(dict)
    sizes = Counter[tuple[int, str]]()
    for rows in backup:
        if rows.partition is None:
            yield rows
        elif rows.table == "head":
            heads[rows.partition] |= rows.entries
        elif rows.table == "outbox":
            for value, _ in rows.entries.values():
                for stream, records in msgpack.decode(value, type=Records).items():
                    unsent[rows.partition % after].setdefault(stream, []).extend(records)
        else:
            owner, shares = OWNERS[rows.table], defaultdict[int, dict[str, Entry]](dict)
            for key, entry in rows.entries.items():
                if rows.table == "sessions" and key.isdigit():  # Format 1 numbered them from 1 in each partition.
                    key = str(int(key) * before + rows.partition)
                shares[partition_of(owner(key, entry.value), after) if owner else 0][key] = entry
            for partition, entries in shares.items():
                sizes[partition, rows.table] += len(entries)
                yield Rows(partition, rows.table, entries)
    for partition, outbox in unsent.items():
        yield Rows(partition, "outbox", {"outbox": Entry(msgpack.encode(outbox))})

    old = [msgpack.decode(head["head"].value, type=Checkpoint) if "head" in head else Checkpoint() for head in heads]
    # What else a head holds is the whole deployment's, and the partition that calibrated last has the latest.
    by_age = sorted(range(before), key=lambda partition: old[partition].calibrated)
    shared = {key: entry for at in by_age for key, entry in heads[at].items() if key not in _RELEARNED}
    if weights := [head["weights"] for head in heads if "weights" in head]:
        shared["weights"] = max(weights, key=lambda entry: decode_weights(entry.value)[0])
    merged = _merge(old)
    for partition in range(after):
        checkpoint = replace(
            merged, open_sessions=sizes[partition, "sessions"], open_findings=sizes[partition, "findings"]
        )
        if partition:
            checkpoint.totals, checkpoint.recent, checkpoint.calibrated = {}, [], 0
        yield Rows(partition, "head", ({} if partition else shared) | {"head": Entry(msgpack.encode(checkpoint))})


def _merge(old: list[Checkpoint]) -> Checkpoint:
    """One checkpoint that starts where the furthest-behind did, and has all the totals."""
    merged = replace(
        min(old, key=lambda one: one.clock.now or float("inf")), cursors={}, gaps={}, totals={}, restored={}
    )
    for name in "updated", "last_event", "calibrated":
        setattr(merged, name, max(getattr(one, name) for one in old))
    for one in old:
        merged.count(one.totals)
    for source in {source for one in old for source in (*one.cursors, *one.restored)}:
        cursors = [one.cursors.get(source, 0) for one in old]
        if all(source in one.cursors for one in old):
            merged.cursors[source] = min(cursors)
        earlier = next((one.restored[source] for one in old if source in one.restored), [])
        if ahead := earlier + [cursors] * (len(set(cursors)) > 1):
            merged.restored[source] = ahead
    return merged

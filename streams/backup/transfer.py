"""From a store to a backup file, and back."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, cast

from msgspec import json
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.models.state import Table, Writes
from clickprint.streams.backup.file import Header, is_backup, read_backup, write_backup
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import Rows, Store
from clickprint.streams.stores.schema import FORMAT, Layout, decode_layout, open_store, stored_layout


class Summary(NamedTuple):
    """The store's name and partitions, when the backup was taken, and how many entries each table has."""

    store: str
    partitions: int
    taken: int
    entries: Counter[str]

    def contents(self) -> str:
        """The main counts, for people."""
        entries = self.entries  # Format 1's histories are in `memory`.
        counts = (
            entries["histories"] + entries["memory"],
            entries["sessions"],
            entries["findings"] + entries["resolved"],
        )
        return "histories {:,}, open sessions {:,}, findings {:,}".format(*counts)


def back_up(settings: Settings, path: Path) -> Summary:
    """Write the store in the settings to a file, as it stands now. An earlier backup of that name is replaced.

    Raises ClickprintError if there is no store, if the path holds anything else, or if either side fails.
    """
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_backup(path))):
        raise ClickprintError(f"{path} exists and is not a backup, so it is not replaced.")
    with closing(open_store(settings, existing=True)) as store:
        header = Header(token_hex(8), wall_clock(), stored_layout(store))
        layout, entries = decode_layout(header.layout, store.name), Counter[str]()
        if layout.format < FORMAT and settings.redis and store.in_use(layout.partitions):
            raise ClickprintError(f"Workers of an earlier release are using {store.name}. Stop them for the backup.")
        with closing(store.snapshot(layout.partitions)) as rows:
            write_backup(path, header, _counted(rows, entries))
        return Summary(store.name, layout.partitions, header.taken, entries)


def restore(settings: Settings, path: Path) -> Summary:
    """Fill the empty store in the settings from a file. If this is interrupted, it can be run again.

    Raises ClickprintError, having written nothing, for a damaged file or a store that is not empty.
    """
    with read_backup(path) as (header, rows):
        entries = Counter[str]()
        for _ in _counted(rows, entries):  # Any damage shows now, before anything is written.
            pass
    old = decode_layout(header.layout, str(path))
    partitions = _partitions(settings, old)
    new = replace(old, partitions=partitions, identity=token_hex(8), binding=None, restored_from=old.identity)
    unfinished = json.encode(replace(new, identity="", restoring=header.id))
    with closing(open_store(settings)) as store:
        if (store.layout() or store.layout(unfinished)) != unfinished:
            raise ClickprintError(
                f"Cannot restore into {store.name}, which is not empty. Give a new folder or database."
            )
        with store.held(partitions) as tokens, read_backup(path) as (again, rows):
            if again != header or store.layout() != unfinished:
                raise ClickprintError(f"{path} or {store.name} changed during the restore.")
            if partitions != old.partitions:
                from clickprint.streams.backup.repartition import repartition  # It is slow to import.

                rows = repartition(rows, old.partitions, partitions)
            _write(store, tokens, rows)
            store.layout(json.encode(new), unfinished)
        return Summary(store.name, partitions, header.taken, entries)


def _partitions(settings: Settings, old: Layout) -> int:
    if not settings.redis:
        if settings.partitions not in (None, 1):
            raise ClickprintError("A state folder has one partition. --partitions is for --redis.")
        partitions = 1
    else:
        partitions = settings.partitions or (old.partitions if old.partitions > 1 else DEFAULT_PARTITIONS)
    if old.format < FORMAT and partitions != old.partitions:
        raise ClickprintError(
            f"The backup has format {old.format}, so it must first be restored with --partitions {old.partitions}. "
            "Serve that store once, which upgrades it, and back it up again."
        )
    return partitions


def _write(store: Store, tokens: list[str], backup: Iterable[Rows]) -> None:
    for partition, table, entries in backup:
        if partition is None:
            store.add_old_histories(entries)
        else:
            writes: Writes = {cast(Table, table): dict(entries)}
            tokens[partition] = store.commit(partition, tokens[partition], writes)


def _counted(backup: Iterable[Rows], entries: Counter[str]) -> Iterator[Rows]:
    for rows in backup:
        if rows.entries:
            entries[rows.table] += len(rows.entries)
            yield rows

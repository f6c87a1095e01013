"""The output files in a state folder: appended to, rotated, kept no longer than the retention time, and erased from."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from time import time
from typing import get_args

from clickprint.models.time import HOUR, SECOND
from clickprint.streams.outputs.erasure import Eraser
from clickprint.streams.outputs.records import Records, Stream, as_lines
from clickprint.streams.stores.base import StoreUnavailable

OLDER_FILES = 9
"""How many a stream keeps beside the one that is being written."""

_LONGEST_LINE = 1 << 20
_CHUNK_BYTES = 4 << 20
_UNFINISHED = "erasing.tmp"


class OutputFiles:
    """A stream is written to `STREAM.jsonl`, which is renamed `STREAM-TIME.jsonl` once it is large or old.

    Only the holder of the folder's lock may use this. Every method raises StoreUnavailable if the disk fails.
    """

    def __init__(self, folder: Path, megabytes: float, retention: int) -> None:
        self._folder, self._most_bytes, self._retention = folder, megabytes * 1e6, retention / SECOND
        self._period = max(retention / 4, HOUR) / SECOND  # A file holds the records of one such period.

    def append(self, records: Records) -> None:
        """Add records, and return once they are on the disk. A stream with none gets its file."""
        with self._reaching():
            for stream, some in records.items():
                path = self._folder / f"{stream}.jsonl"
                with suppress(FileNotFoundError):
                    _cut_unfinished_line(path)
                    self._rotate(stream, path)
                with open(path, "ab", opener=_private) as file:  # Opened each time, so that others can rotate it too.
                    file.write(as_lines(some) if some else b"")
                    file.flush()
                    os.fsync(file.fileno())

    def expire(self) -> None:
        """Delete what was last written to longer ago than the retention time."""
        with self._reaching():
            (self._folder / _UNFINISHED).unlink(missing_ok=True)
            for stream in get_args(Stream):
                for path in self._paths(stream):
                    with suppress(FileNotFoundError):
                        if (stat := path.stat()).st_size and stat.st_mtime + self._retention < time():
                            if path.stem == stream:
                                os.truncate(path, 0)
                            else:
                                path.unlink()

    def erase(self, eraser: Eraser) -> None:
        """Rewrite each file that names one of the eraser's users. A file is replaced whole or not at all."""
        with self._reaching():
            for stream in get_args(Stream):
                for path in self._paths(stream):
                    with suppress(FileNotFoundError):
                        if any(eraser.clean(stream, lines) != lines for lines in _chunks(path)):
                            self._rewrite(stream, path, eraser)

    def _rewrite(self, stream: str, path: Path, eraser: Eraser) -> None:
        copy, stat = self._folder / _UNFINISHED, path.stat()
        with open(copy, "wb", opener=_private) as file:
            for lines in _chunks(path):
                file.writelines(eraser.clean(stream, lines))
            file.flush()
            os.fsync(file.fileno())
        os.utime(copy, (stat.st_atime, stat.st_mtime))  # Its records are no younger for it.
        copy.chmod(stat.st_mode)
        copy.replace(path)

    def _rotate(self, stream: str, path: Path) -> None:
        stat = path.stat()
        old = stat.st_mtime // self._period < time() // self._period
        if stat.st_size >= self._most_bytes or (stat.st_size and old):
            path.rename(self._folder / f"{stream}-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.jsonl")
            for oldest in self._older(stream)[:-OLDER_FILES]:
                oldest.unlink()

    def _older(self, stream: str) -> list[Path]:
        ours = re.compile(rf"{stream}-\d{{8}}T\d{{6}}\.\d{{6}}Z\.jsonl")
        return [self._folder / name for name in sorted(os.listdir(self._folder)) if ours.fullmatch(name)]

    def _paths(self, stream: str) -> list[Path]:
        return [*self._older(stream), self._folder / f"{stream}.jsonl"]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"Cannot write the output files in the state folder {self._folder}: {error.strerror}."
            raise StoreUnavailable(message) from None


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def _chunks(path: Path) -> Iterator[list[bytes]]:
    with path.open("rb") as file:
        while lines := file.readlines(_CHUNK_BYTES):
            yield lines


def _cut_unfinished_line(path: Path) -> None:
    """A crash can leave one, and its record is written again."""
    with path.open("r+b") as file:
        if (size := file.seek(0, os.SEEK_END)) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            start = file.seek(max(0, size - _LONGEST_LINE))
            file.truncate(start + file.read().rfind(b"\n") + 1)

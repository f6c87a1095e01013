"""The backup file: the line `clickprint backup VERSION`, then one gzip stream, whose checksum shows any damage.

The stream holds frames, each a length in four bytes and that much msgpack: a header, any number of `Rows`, and last
an empty frame.
"""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from msgspec import Struct, msgpack

from clickprint.models.errors import ClickprintError
from clickprint.streams.stores.base import Rows

VERSION = 1

_FIRST_LINE = re.compile(rb"clickprint backup (\d+)\n")
_LENGTH_BYTES = 4
_READ_BYTES = 1 << 24


class Header(Struct, frozen=True):
    """A random id, when the backup began on the wall clock, and the store's layout as it was stored."""

    id: str
    taken: int
    layout: bytes


def write_backup(path: Path, header: Header, rows: Iterable[Rows]) -> None:
    """Write a file that only its owner can read. It appears under its name only once it is whole and on the disk."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            try:
                file.write(b"clickprint backup %d\n" % VERSION)
                with gzip.GzipFile("", "wb", 1, file) as stream:
                    _write_frame(stream, msgpack.encode(header))
                    for some in rows:
                        _write_frame(stream, msgpack.encode(some))
                    _write_frame(stream, b"")
                file.flush()
                os.fsync(file.fileno())
                os.replace(file.name, path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise ClickprintError(f"Cannot write {path}: {error.strerror}.") from None


def is_backup(path: Path) -> bool:
    """Whether a file begins as a backup of any version does."""
    with path.open("rb") as file:
        return bool(_FIRST_LINE.fullmatch(file.readline(32)))


@contextmanager
def read_backup(path: Path) -> Iterator[tuple[Header, Iterator[Rows]]]:
    """The header and the rows. Raises ClickprintError for a damaged file, at the latest after the last rows."""
    with path.open("rb") as file:
        if not (first := _FIRST_LINE.fullmatch(file.readline(32))):
            raise ClickprintError(f"{path} is not a clickprint backup.")
        if int(first[1]) != VERSION:
            raise ClickprintError(
                f"{path} is a backup of version {int(first[1])}, and this release reads {VERSION}. Upgrade clickprint."
            )
        try:
            with gzip.GzipFile(fileobj=file) as stream:
                yield msgpack.decode(_read_frame(stream), type=Header), _rows(stream)
        except (EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError, UnicodeDecodeError):
            raise ClickprintError(f"{path} is damaged or cut short. Use another backup.") from None


def _rows(stream: BufferedIOBase) -> Iterator[Rows]:
    decode = msgpack.Decoder(Rows).decode
    while frame := _read_frame(stream):
        yield decode(frame)
    if stream.read(1):  # At the end, gzip compares the checksum.
        raise EOFError


def _write_frame(stream: BufferedIOBase, frame: bytes) -> None:
    stream.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)


def _read_frame(stream: BufferedIOBase) -> bytes:
    return _read(stream, int.from_bytes(_read(stream, _LENGTH_BYTES)))


def _read(stream: BufferedIOBase, size: int) -> bytes:
    """In pieces, so that a damaged length reserves no memory."""
    pieces = []
    while size:
        if not (piece := stream.read(min(size, _READ_BYTES))):
            raise EOFError
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)

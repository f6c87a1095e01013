"""Reading files and standard input, plain or gzipped."""

import gzip
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedReader
from itertools import repeat
from pathlib import Path
from typing import cast

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import CHUNK_BYTES, GZIP_FREE_BYTES, GZIP_RATIO
from clickprint.streams.inputs.parser import Parsed, Parser
from clickprint.streams.inputs.rejects.hints import container
from clickprint.streams.inputs.syntax.framing import chunked
from clickprint.streams.progress_bar import Advance, progress_bar

STDIN = "-"


def read_files(
    paths: Sequence[str | Path], parser: Parser, now: int | Callable[[], int], progress: bool = False
) -> Iterator[Parsed]:
    """Each file in turn, a block at a time. `-` is standard input, whose lines are given as they come.

    `now` is the present, or a clock for input that may go on for long. A missing file is an error at once.
    """
    names = [str(path) for path in paths]
    sizes = [_size(name) for name in names]
    clock = iter(now, None) if callable(now) else repeat(now)

    def blocks() -> Iterator[Parsed]:
        with progress_bar("Reading", sum(sizes), progress and all(sizes)) as advance:
            for name in names:
                source = "stdin" if name == STDIN else os.fsencode(name).decode(errors="replace")
                yield from parser.stream(_chunks(name, source, advance), source, clock)

    return blocks()


def _size(name: str) -> int:
    if name == STDIN:
        return 0
    if os.path.isdir(name):
        raise ClickprintError(f"{name} is a folder: name the files in it.")
    try:
        return os.stat(name).st_size
    except OSError as error:
        raise ClickprintError(f"Cannot read {name}: {error.strerror}.") from None


class _Counted:
    """A stream that reports how much is read from it."""

    def __init__(self, stream: BufferedReader, advance: Advance) -> None:
        self._stream, self._advance, self.size = stream, advance, 0

    def read(self, size: int) -> bytes:
        data = self._stream.read1(size)
        self.size += len(data)
        self._advance(len(data))
        return data


def _chunks(name: str, source: str, advance: Advance) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            file = cast(BufferedReader, sys.stdin.buffer) if name == STDIN else stack.enter_context(open(name, "rb"))
            stored, start = _Counted(file, advance), file.peek(8)
            if start.startswith(b"\x1f\x8b"):
                yield from _gunzipped(stored, source)
            elif advice := container(start):
                raise ClickprintError(f"{source} looks like {advice}.")
            else:
                yield from iter(lambda: stored.read(CHUNK_BYTES), b"")
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ClickprintError(f"{source} is a damaged or unfinished gzip file: {error}.") from None
    except OSError as error:
        raise ClickprintError(f"Cannot read {source}: {error.strerror}.") from None


def _gunzipped(stored: _Counted, source: str) -> Iterator[bytes]:
    size = 0
    with gzip.GzipFile(fileobj=cast(BufferedReader, stored), mode="rb") as file:
        while data := file.read(GZIP_FREE_BYTES):  # So much, that a bomb shows before any of it is parsed.
            size += len(data)
            if size >= max(GZIP_FREE_BYTES, GZIP_RATIO * stored.size):
                raise ClickprintError(
                    f"{source} expands to over {GZIP_RATIO} times its size, which no log does. "
                    "If you trust it, decompress it first."
                )
            yield from chunked(data)

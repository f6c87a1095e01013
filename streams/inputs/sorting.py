"""Putting more pageviews in time order than fit in memory."""

import heapq
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from operator import attrgetter
from tempfile import TemporaryFile, gettempdir
from typing import IO

import msgspec

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Pageview

_RUN = 750_000  # About 130 MB of plain pageviews.
_BLOCK = 4096

_time = attrgetter("time")
_decode = msgspec.msgpack.Decoder(list[Pageview]).decode

Blocks = Iterator[list[Pageview]]


def in_time_order(batches: Iterable[list[Pageview]], run: int = _RUN) -> Blocks:
    """A stable sort, in blocks that are never empty. Each `run` pageviews go to a private temporary file."""
    with ExitStack() as stack:
        spill: IO[bytes] | None = None
        runs: list[Blocks] = []
        held: list[Pageview] = []
        for batch in batches:
            held += batch
            if len(held) >= run:
                try:
                    spill = spill or stack.enter_context(TemporaryFile(buffering=0))
                    runs.append(_spilled(_sorted(held), spill))
                except OSError as error:
                    raise ClickprintError(
                        f"Cannot sort the input in {gettempdir()}: {error.strerror}. Set TMPDIR to a folder with room."
                    ) from None
                held = []
        yield from _merged([*runs, _sorted(held)])


def _sorted(pageviews: list[Pageview]) -> Blocks:
    """It empties the list as it goes, so that memory is given back."""
    pageviews.sort(key=_time)
    pageviews.reverse()
    while pageviews:
        yield pageviews[: -_BLOCK - 1 : -1]
        del pageviews[-_BLOCK:]


def _spilled(blocks: Blocks, file: IO[bytes]) -> Blocks:
    places = []
    for block in blocks:
        data = memoryview(msgspec.msgpack.encode(block))
        places.append((len(data), file.tell()))
        while data:
            data = data[file.write(data) :]
    return (_decode(os.pread(file.fileno(), *place)) for place in places)


def _merged(runs: list[Blocks]) -> Blocks:
    """Earlier runs win ties."""
    if len(runs) == 1:
        return runs[0]
    merged = heapq.merge(*map(chain.from_iterable, runs), key=_time)
    return iter(lambda: list(islice(merged, _BLOCK)), [])

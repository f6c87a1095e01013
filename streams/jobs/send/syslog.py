"""A syslog listener on UDP and TCP, as a source for `send`."""

import asyncio
import re
import socket
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from urllib.parse import urlsplit

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.limits import CHUNK_BYTES, MIB, RECORD_BYTES

WAITING_BYTES = 32 * MIB  # Past this, TCP's senders are made to wait, and UDP's messages are dropped.
MOST_CONNECTIONS = 512

_OVERHEAD = 64  # What keeping a message costs, besides its text.
_OCTET_COUNT = re.compile(rb"([1-9]\d{0,8}) (?=<)")
_LINE_END = re.compile(rb"[\n\0]")


def parse_address(text: str) -> tuple[str, int]:
    """The host and port of `[HOST:]PORT`. Raises ClickprintError if it is neither.

    >>> parse_address("5514"), parse_address("[::]:514")
    (('127.0.0.1', 5514), ('::', 514))
    """
    with suppress(ValueError):
        parts = urlsplit("//" + (text if ":" in text else ":" + text))
        if parts.port:
            return parts.hostname or "127.0.0.1", parts.port
    raise ClickprintError("--syslog takes a port, or an address and a port, such as 5514 or 0.0.0.0:5514.")


class Frames:
    """Cuts a TCP stream into messages, each after its length or before a line end (RFC 6587).

    One that is too long is cut just past the limit, and is rejected for that later.

    >>> frames = Frames()
    >>> frames.add(b"<1>a\\n6 <2>"), frames.add(b"b\\nc<3>"), frames.finish()
    ([b'<1>a'], [b'<2>b\\nc'], [b'<3>'])
    """

    def __init__(self) -> None:
        self._data = b""
        self._discarding: int | None = 0  # The rest of a long message: so many bytes or, if None, up to a line end.

    def add(self, data: bytes) -> list[bytes]:
        """The messages that these bytes complete."""
        data, at, messages = self._data + self._without_discarded(data), 0, []
        while at < len(data):
            if counted := _OCTET_COUNT.match(data, at):
                start, end = counted.end(), counted.end() + int(counted[1])
            else:
                start, end = at, found.end() if (found := _LINE_END.search(data, at)) else len(data) + 1
            if end > len(data):
                if len(data) - start <= RECORD_BYTES:
                    break
                self._discarding = end - len(data) if counted else None
            messages.append(data[start:end].rstrip(b"\r\n\0"))
            at = end
        self._data = data[at:]
        return list(filter(None, messages))

    def finish(self) -> list[bytes]:
        """A last message that has no line end."""
        return [self._data] if self._data.strip() else []

    def _without_discarded(self, data: bytes) -> bytes:
        if self._discarding is None:
            if not (found := _LINE_END.search(data)):
                return b""
            self._discarding = found.end()
        data, self._discarding = data[self._discarding :], max(self._discarding - len(data), 0)
        return data


class Listener(asyncio.DatagramProtocol):
    """Keeps each sender's messages until they are taken. `dropped` counts those for which there was no room."""

    def __init__(self) -> None:
        self.dropped = 0
        self._waiting: defaultdict[str, list[bytes]] = defaultdict(list)
        self._bytes, self._stopping = 0, False
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()
        self._connections: set[asyncio.StreamWriter] = set()

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        """Listen for as long as the block runs. Raises ClickprintError if the address cannot be had."""
        async with AsyncExitStack() as stack:
            try:
                server = await asyncio.start_server(self._read_connection, host, port)
                stack.callback(server.close)
                loop = asyncio.get_running_loop()
                datagrams, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=(host, port))
                stack.callback(datagrams.close)
            except OSError as error:
                cause = (error.strerror or str(error)).rpartition(": ")[2]
                raise ClickprintError(f"Cannot listen for syslog on {host}, port {port}: {cause}.") from None
            with suppress(OSError):  # Room for a burst while a batch is being parsed.
                datagrams.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 * MIB)
            yield

    def stop(self) -> None:
        """Let `batches` end, once it has given what is waiting."""
        self._stopping = True
        self._arrived.set()
        for connection in self._connections:
            connection.close()

    async def batches(self) -> AsyncIterator[tuple[str, list[bytes]]]:
        """A sender's address and its messages, as they come."""
        while self._waiting or self._connections or not self._stopping:
            await self._arrived.wait()
            self._arrived.clear()
            waiting, self._waiting, self._bytes = self._waiting, defaultdict(list), 0
            self._taken.set()
            for sender, messages in waiting.items():
                yield sender, messages

    def datagram_received(self, data: bytes, address: tuple[str, int]) -> None:
        """A datagram is one message."""
        if self._bytes > WAITING_BYTES:
            self.dropped += 1
        elif not self._stopping:
            self._keep(address[0], [data.rstrip(b"\r\n\0")])

    async def _read_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._stopping or len(self._connections) >= MOST_CONNECTIONS:
            return writer.close()
        self._connections.add(writer)
        frames, sender = Frames(), (writer.get_extra_info("peername") or ["unknown"])[0]
        with suppress(OSError):
            while data := await reader.read(CHUNK_BYTES):
                self._keep(sender, frames.add(data))
                while self._bytes > WAITING_BYTES:
                    self._taken.clear()
                    await self._taken.wait()
            if not self._stopping:  # Or else it is a message that was cut short.
                self._keep(sender, frames.finish())
        writer.close()
        self._connections.remove(writer)
        self._arrived.set()

    def _keep(self, sender: str, messages: list[bytes]) -> None:
        if messages:
            self._waiting[sender] += messages
            self._bytes += sum(map(len, messages)) + _OVERHEAD * len(messages)
            self._arrived.set()

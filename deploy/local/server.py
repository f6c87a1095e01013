"""A server process that can be started, stopped, killed, frozen and started again on the same port and data."""

import contextlib
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
# Below the ports that the kernel gives to clients, so that none takes a server's port while it is down.
PORTS = range(20_000, 32_000)
START_TIMEOUT = 180
STOP_TIMEOUT = 60

_unused_ports = iter(random.SystemRandom().sample(PORTS, len(PORTS)))


def free_port() -> int:
    """A loopback port that is free, and that this process has not been given before."""
    for port in _unused_ports:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise RuntimeError("No loopback port is free.")


class Server(ABC):
    """Keeps its data and its log in `folder`. As a context manager it starts, and at the end is killed."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "server.log"
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> list[str]:
        """Write the files that the server needs, and return its command line."""

    @abstractmethod
    def is_ready(self, log: str) -> bool:
        """Whether the server takes requests, given what it has logged since it was started."""

    def start(self) -> Self:
        """Return once it is ready. Raises RuntimeError, with the end of its log, if it exits or takes too long."""
        command = self.prepare()
        with self.log.open("ab") as log:
            earlier = log.tell()
            self.process = subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            self._wait_until_ready(self.process, earlier)
        except BaseException:
            self.kill()
            raise
        return self

    def _wait_until_ready(self, process: subprocess.Popen[bytes], log_offset: int) -> None:
        deadline = time.monotonic() + START_TIMEOUT
        while not self.is_ready(log := self.log.read_bytes()[log_offset:].decode(errors="replace")):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{type(self).__name__} did not start. {self.log} ends:\n{log[-3000:]}")
            time.sleep(0.05)

    def stop(self) -> None:
        """Shut down cleanly."""
        self.resume()
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """End it at once, as a crash would."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        """Shut down cleanly, and start again."""
        self.stop()
        self.start()

    def pause(self) -> None:
        """Freeze the process: its connections stay open, and get no answer."""
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        """Undo `pause`."""
        self._signal(signal.SIGCONT)

    def _signal(self, number: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(number)

    def _end(self, number: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(number)
            self.process.wait(STOP_TIMEOUT)
            self.process = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

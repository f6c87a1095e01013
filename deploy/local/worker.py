"""A clickprint service in a process of its own."""

import contextlib
import sys
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from deploy.local.server import Server

CLICKPRINT = str(Path(sys.executable).with_name("clickprint"))


class Worker(Server):
    """Runs `program` with `arguments`, such as `["serve", "--state", "state"]`, until /readyz says yes."""

    def __init__(self, folder: Path, arguments: Sequence[str], program: Sequence[str] = (CLICKPRINT,)) -> None:
        super().__init__(folder)
        self.url = f"http://{self.address}"
        self.command = [*program, *arguments, "--port", str(self.port)]

    def prepare(self) -> list[str]:
        return self.command

    def is_ready(self, log: str) -> bool:
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{self.url}/readyz", timeout=5):
            return True
        return False

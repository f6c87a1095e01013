"""A Redis server with persistence on and eviction off."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from deploy.local.certificates import Certificates
from deploy.local.programs import find_program
from deploy.local.server import HOST, Server

DEFAULTS = {"bind": HOST, "appendonly": "yes", "appendfsync": "everysec", "maxmemory-policy": "noeviction", "save": ""}


class Redis(Server):
    """`config` holds redis.conf settings, and is read again at each start. With `tls`, the port speaks only TLS."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        config: Mapping[str, object] = {},
        tls: Certificates | None = None,
        password: str | None = None,
    ) -> None:
        super().__init__(folder, port)
        self.tls = tls
        self.password = password
        self.config: dict[str, object] = {**DEFAULTS, "port": self.port, "requirepass": password or ""}
        if tls:
            self.config |= {
                "port": 0,
                "tls-port": self.port,
                "tls-cert-file": tls.certificate,
                "tls-key-file": tls.key,
                "tls-ca-cert-file": tls.ca,
                "tls-auth-clients": "no",
            }
        self.config |= config

    @property
    def url(self) -> str:
        """The URL of database 0, with the password and the certificate authority in it."""
        login = f":{quote(self.password, safe='')}@" if self.password else ""
        if self.tls:
            return f"rediss://{login}{self.address}/0?ssl_ca_certs={quote(str(self.tls.ca))}"
        return f"redis://{login}{self.address}/0"

    def prepare(self) -> list[str]:
        settings = [word for name, value in self.config.items() for word in (f"--{name}", str(value))]
        return [find_program("redis-server"), *settings]

    def is_ready(self, log: str) -> bool:
        return "ready to accept connections" in log.lower()

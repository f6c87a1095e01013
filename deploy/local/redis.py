"""A Redis or Valkey server with persistence on and eviction off, and a Sentinel to watch one."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from deploy.local.certificates import Certificates
from deploy.local.programs import find_program
from deploy.local.server import HOST, Server

DEFAULTS = {"bind": HOST, "appendonly": "yes", "appendfsync": "everysec", "maxmemory-policy": "noeviction", "save": ""}


class Redis(Server):
    """`config` holds redis.conf settings, and is read again at each start. With `tls`, the port speaks only TLS."""

    program = "redis-server"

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
        return [find_program(self.program), *settings]

    def is_ready(self, log: str) -> bool:
        return "ready to accept connections" in log.lower()


class Valkey(Redis):
    """Valkey, with the same options."""

    program = "valkey-server"


class Sentinel(Server):
    """One Sentinel, with a quorum of one, that promotes a replica of `primary` soon after that stops answering.

    It is the same program as the primary, and uses its password and TLS. `password` is the Sentinel's own.
    """

    name = "clickprint"

    def __init__(self, folder: Path, port: int | None = None, *, primary: Redis, password: str | None = None) -> None:
        super().__init__(folder, port)
        self.primary, self.password = primary, password

    @property
    def url(self) -> str:
        """The URL of database 0 on whichever server is the primary."""
        url = urlsplit(self.primary.url)
        options = [url.query, self.password and f"sentinel_password={quote(self.password, safe='')}"]
        netloc = url.netloc.replace(self.primary.address, self.address)
        return f"{url.scheme}+sentinel://{netloc}/{self.name}/0?{'&'.join(filter(None, options))}".rstrip("?")

    def prepare(self) -> list[str]:
        config, primary = self.folder / "sentinel.conf", self.primary
        if not config.exists():  # The Sentinel rewrites it with what it learns.
            lines = [f"bind {HOST}", f'requirepass "{self.password or ""}"']
            lines += [f"{name} {value}" for name, value in primary.config.items() if name.startswith("tls-")]
            lines += (
                ["port 0", f"tls-port {self.port}", "tls-replication yes"] if primary.tls else [f"port {self.port}"]
            )
            lines += [
                f"sentinel monitor {self.name} {HOST} {primary.port} 1",
                f"sentinel down-after-milliseconds {self.name} 3000",
                f"sentinel failover-timeout {self.name} 5000",
            ]
            lines += [f'sentinel auth-pass {self.name} "{primary.password}"'] if primary.password else []
            config.write_text("\n".join(lines) + "\n")
        return [find_program(primary.program), str(config), "--sentinel"]

    def is_ready(self, log: str) -> bool:
        return "+monitor" in log

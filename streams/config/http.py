"""Settings for the HTTP API, as its server and as its client."""
# ruff: noqa: E501

from dataclasses import dataclass

from clickprint.streams.config.flags import Listed
from clickprint.streams.config.setting import PORT, setting


# fmt: off
@dataclass(frozen=True)
class HttpSettings:
    host: str = setting("service", "127.0.0.1", str, "The HTTP address. Any but loopback needs --token or --tokens.", "ADDRESS")
    port: int = setting("service", 8080, PORT, "The HTTP port.", "PORT")
    to: str | None = setting("remote", None, str, "A running service, such as http://127.0.0.1:8080.", "URL", secret=True)
    token: str | None = setting("service remote", None, str, "The bearer token of the HTTP API. For the service, it is the admin's.", secret=True)
    tokens: tuple[str, ...] = setting("service", (), Listed(), "Named tokens, each with some of the scopes ingest, assess, analyst and admin, joined by +.", "NAME:SCOPES:SECRET", secret=True)
    # fmt: on

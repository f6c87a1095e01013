"""Settings for the HTTP API, as its server and as its client."""
# ruff: noqa: E501

from dataclasses import dataclass

from clickprint.streams.config.setting import PORT, setting


# fmt: off
@dataclass(frozen=True)
class HttpSettings:
    host: str = setting("service", "127.0.0.1", str, "The HTTP address. Any but loopback needs --token.", "ADDRESS")
    port: int = setting("service", 8080, PORT, "The HTTP port.", "PORT")
    to: str | None = setting("remote", None, str, "A running service, such as http://127.0.0.1:8080.", "URL", secret=True)
    token: str | None = setting("service remote", None, str, "The bearer token of the HTTP API.", secret=True)
    # fmt: on

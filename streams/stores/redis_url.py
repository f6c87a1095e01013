"""From the URL in --redis to a client: of one server, or of the primary that Sentinels name."""

from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from clickprint.models.errors import ClickprintError

_SENTINEL, _SENTINEL_PORT = "+sentinel", 26379
_EXAMPLE = "redis://127.0.0.1:6379/0"
_SENTINEL_EXAMPLE = "redis+sentinel://HOST:26379,HOST:26379/PRIMARY/0"


def connect(url: str) -> tuple[Any, str]:
    """A client that has not connected yet, and a name for its database that holds no secret.

    Raises ClickprintError for a URL that cannot be used.
    """
    by_sentinel = url.partition("://")[0].endswith(_SENTINEL)
    # No retries: whether a commit that timed out happened is for the caller to find out.
    options = {"protocol": 2, "socket_timeout": 5, "socket_connect_timeout": 5, "retry": Retry(NoBackoff(), 0)}
    try:
        client, where = _by_sentinel(url, options) if by_sentinel else _direct(url, options)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # It checks the URL's options, and connects nothing.
    except (ValueError, TypeError, redis.RedisError):
        example = _SENTINEL_EXAMPLE if by_sentinel else _EXAMPLE
        raise ClickprintError(f"--redis needs a URL such as {example}, with only known options.") from None
    database = pool.connection_kwargs.get("db")
    return client, f"Redis at {where}" + (f"/{database}" if database else "")


def _direct(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    client = redis.Redis.from_url(url, **options)
    where = client.get_connection_kwargs()
    return client, where.get("path", f"{where.get('host')}:{where.get('port', 6379)}")


def _by_sentinel(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    """The login and the options are those of a plain URL. The Sentinels share its TLS, and have their own login."""
    parts = urlsplit(url)
    login, at, hosts = parts.netloc.rpartition("@")
    primary, _, database = parts.path.strip("/").partition("/")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    sentinels = [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses]
    if not (primary and all(host for host, _ in sentinels)):
        raise ValueError
    options = options | parse_url(f"{parts.scheme.removesuffix(_SENTINEL)}://{login}{at}/{database}?{parts.query}")
    if options.pop("connection_class", None):
        options["ssl"] = True
    sentinel_login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    watchers = redis.Sentinel(sentinels, sentinel_kwargs=options | sentinel_login | {"db": 0}, **options)
    return watchers.master_for(primary), f"{hosts}/{primary}"

"""From the URL in --redis to a client: of one server, of the primary that Sentinels name, or of a cluster."""

from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from clickprint.models.errors import ClickprintError

_SENTINEL, _SENTINEL_PORT, _CLUSTER = "+sentinel", 26379, "+cluster"
_EXAMPLE = "redis://127.0.0.1:6379/0"
_EXAMPLES = {
    _SENTINEL: "redis+sentinel://HOST:26379,HOST:26379/PRIMARY/0",
    _CLUSTER: "redis+cluster://HOST:6379,HOST:6379",
}
# No retries: whether a commit that timed out happened is for the caller to find out.
_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_timeout": 5,
    "socket_connect_timeout": 5,
    "retry": Retry(NoBackoff(), 0),
}


def locate(url: str) -> tuple[Callable[[], Any], str]:
    """A function that connects and gives the client, and a name for the database that holds no secret.

    Raises ClickprintError for a URL that cannot be used. The function raises what redis-py does.
    """
    kind = "+" + url.partition("://")[0].partition("+")[2]
    try:
        urls = _nodes(url) if kind == _CLUSTER else [url]
        found = [_by_sentinel(one, _OPTIONS) if kind == _SENTINEL else _direct(one) for one in urls]
        pool = found[0][0].connection_pool
        pool.connection_class(**pool.connection_kwargs)  # It checks the URL's options, and connects nothing.
    except (ValueError, TypeError, redis.RedisError):
        example = _EXAMPLES.get(kind, _EXAMPLE)
        raise ClickprintError(f"--redis needs a URL such as {example}, with only known options.") from None
    database = pool.connection_kwargs.get("db")
    name = f"Redis at {','.join(where for _, where in found)}" + (f"/{database}" if database else "")
    if kind == _CLUSTER:
        if database:
            raise ClickprintError("A Redis Cluster has only database 0, so name none in --redis.")
        return lambda: _by_any_node(urls), name
    [(client, _)] = found
    return lambda: client if kind == _SENTINEL or not _in_cluster(client) else _cluster(client, url), name


def _direct(url: str) -> tuple[Any, str]:
    client = redis.Redis.from_url(url, **_OPTIONS)
    where = client.get_connection_kwargs()
    return client, where.get("path", f"{where.get('host')}:{where.get('port', 6379)}")


def _nodes(url: str) -> list[str]:
    """A plain URL for each address of a cluster."""
    parts = urlsplit(url)
    login, at, hosts = parts.netloc.rpartition("@")
    if not all(hosts.split(",")):
        raise ValueError
    scheme = parts.scheme.removesuffix(_CLUSTER)
    return [f"{scheme}://{login}{at}{host}{parts.path}?{parts.query}" for host in hosts.split(",")]


def _in_cluster(client: Any) -> bool:
    client.ping()  # So that a refusal of the connection, such as of its database, is not taken for the answer.
    try:
        return bool(client.execute_command("CLUSTER SLOTS"))
    except redis.ResponseError:
        return False


def _by_any_node(urls: list[str]) -> Any:
    """The first node that answers tells of the others."""
    client, _ = _direct(urls[0])
    try:
        client.ping()
    except (redis.ConnectionError, redis.TimeoutError):
        if len(urls) == 1:
            raise
        return _by_any_node(urls[1:])
    return _cluster(client, urls[0])


def _cluster(node: Any, url: str) -> Any:
    with closing(node):
        return redis.RedisCluster(url=url, require_full_coverage=False, **_OPTIONS)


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

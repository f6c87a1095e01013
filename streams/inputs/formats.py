"""What each format calls its fields, and how they make an event.

A field has one or more paths, and takes the first that has a value. A path reaches into nested JSON
(`context.page.url`), or names a column whatever its case and punctuation (`context_page_url`).
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.events import FIELDS, Event, Nothing, located
from clickprint.streams.inputs.limits import TAG_CHARS
from clickprint.streams.inputs.pages import to_page
from clickprint.streams.inputs.times import Times

Fields = dict[str, Any]

_UTC = Times()
_DENIED = frozenset({"401", "403", "407"})
_NOT_BROWSING = frozenset({"HEAD", "OPTIONS"})
_ASSET_TYPES = ("image/", "font/", "audio/", "video/", "text/css", "text/javascript", "application/javascript")
_SNOWPLOW_NOISE = frozenset({"page_ping", "transaction_item", "web_vitals", "screen_end", "application_error"})
_NOT_IN_ACTION = re.compile(r"[\s/?#;:]+")


class Format(Struct, frozen=True):
    """`requests` marks a log of every request, and `json` a format whose JSON is not the contract's."""

    paths: Mapping[str, str]
    build: Callable[[Fields], Event | Nothing]
    requests: bool = False
    json: bool = True

    def alternatives(self) -> dict[str, list[str]]:
        return {field: [path.strip() for path in paths.split("|")] for field, paths in self.paths.items()}


def plain(fields: Fields) -> Event:
    return msgspec.convert(fields, Event)


def _request(fields: Fields) -> Event | Nothing:
    if (
        str(fields.get("status")) in _DENIED
        or str(fields.get("method")).upper() in _NOT_BROWSING
        or str(fields.get("content_type")).lower().startswith(_ASSET_TYPES)
    ):
        return Nothing.SKIPPED
    return plain(fields)


def _squid(fields: Fields) -> Event | Nothing:
    if "DENIED" in fields.get("result", "") or fields.get("url", "error:").startswith(("error:", "cache_object:")):
        return Nothing.SKIPPED
    return _request(fields)


def _combined(fields: Fields) -> Event | Nothing:
    return _request(fields) if "url" in fields else Nothing.SKIPPED


def _zeek(fields: Fields) -> Event | Nothing:
    if "url" in fields:
        fields.setdefault("host", fields.get("server"))
    elif "host" not in fields and "timestamp" in fields and "client" in fields:
        return Nothing.SKIPPED  # Another of Zeek's logs, or TLS with no server name.
    return _request(fields)


def _ecs(fields: Fields) -> Event | Nothing:
    denied = str(fields.get("action")).lower() in ("denied", "deny", "blocked", "block")
    if denied or "denied" in str(fields.get("kind")) or ("timestamp" in fields and not fields.keys() & {"url", "host"}):
        return Nothing.SKIPPED
    if received := fields.get("received"):
        # Logs are often ingested long after they were written, so only a time after that is wrong.
        fields["timestamp"] = _UTC.corrected(fields.get("timestamp"), received, None, received)
    return _request(fields)


def _segment(fields: Fields) -> Event | Nothing:
    kind = str(fields.get("type") or ("track" if "action" in fields else "page")).lower()
    if kind == "page":
        return _tracked(fields, None if fields.keys() & {"url", "host"} or "name" not in fields else "page", "name")
    if kind == "screen":
        return _tracked(fields, "screen", "name")
    return _tracked(fields, "event", "action") if kind == "track" else Nothing.SKIPPED


def _snowplow(fields: Fields) -> Event | Nothing:
    kind = str(fields.get("type", "page_view"))
    if kind in _SNOWPLOW_NOISE or str(fields.get("action")) in _SNOWPLOW_NOISE:
        return Nothing.SKIPPED
    return _tracked(fields, None if kind == "page_view" else "event", "action")


def _tracked(fields: Fields, kind: str | None, named_by: str) -> Event:
    """A tracker's event. One of some `kind` other than a pageview becomes the page `host/kind/name`."""
    fields["timestamp"] = _UTC.corrected(*map(fields.get, ("timestamp", "received", "created", "sent")))
    event = plain(fields)
    if not event.tags and isinstance(category := fields.get("category"), str):
        event.tags = (category[:TAG_CHARS],)
    if kind:
        try:
            host = to_page(located(event.url, event.host) or "").partition("/")[0]
        except ValueError:
            host = ""
        event.url = f"{host}/{kind}/{_NOT_IN_ACTION.sub('-', str(fields.get(named_by, '')).strip())}/"
    return event


def _own(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_NATIVE = Format({name: name for name in FIELDS}, plain, json=False)
_LINE = _own("timestamp url host user client status method content_type result user_agent") | {"ip": "client"}
_COMBINED = Format(_LINE, _combined, requests=True, json=False)
_SEGMENT = {
    "timestamp": "timestamp",
    "received": "receivedAt",
    "created": "originalTimestamp",
    "sent": "sentAt",
    "url": "context.page.url | properties.url | url | context.page.path | properties.path | path",
    "user": "userId",
    "client": "anonymousId | context.device.id",
    "id": "messageId | id",
    "ip": "context.ip",
    "user_agent": "context.userAgent",
    "type": "type",
    "action": "event",
    "name": "name | properties.name",
    "category": "category | properties.category",
}
_SNOWPLOW = {
    "timestamp": "derived_tstamp",
    "received": "collector_tstamp",
    "created": "dvce_created_tstamp",
    "sent": "dvce_sent_tstamp",
    "url": "page_url | page_urlpath",
    "host": "page_urlhost",
    "user": "user_id",
    "client": "domain_userid | network_userid",
    "id": "event_id",
    "ip": "user_ipaddress",
    "user_agent": "useragent",
    "type": "event",
    "action": "se_action | event_name | event",
    "category": "se_category",
}
_ECS = {
    "timestamp": "@timestamp",
    "received": "event.ingested | event.created",
    "url": "url.full | url.original | url.path",
    "host": "url.domain | destination.domain | tls.client.server_name",
    "user": "user.name | user.id | user.email | source.user.name | client.user.name",
    "client": "device.id | client.ip | source.ip | client.address | source.address",
    "ip": "client.ip | source.ip",
    "user_agent": "user_agent.original",
    "status": "http.response.status_code",
    "method": "http.request.method",
    "content_type": "http.response.mime_type",
    "kind": "event.type",
    "action": "event.action",
}
_ZEEK = {
    "timestamp": "ts",
    "url": "uri",
    "host": "host | server_name",
    "server": "id.resp_h | id_resp_h",
    "user": "username",
    "client": "id.orig_h | id_orig_h",
    "ip": "id.orig_h | id_orig_h",
    "user_agent": "user_agent",
    "status": "status_code",
    "method": "method",
    "content_type": "resp_mime_types.0 | resp_mime_types",
}
_FORMATS = {
    "auto": _NATIVE,
    "jsonl": _NATIVE,
    "csv": _NATIVE,
    "segment": Format(_SEGMENT, _segment),
    "snowplow": Format(_SNOWPLOW, _snowplow),
    "ecs": Format(_ECS, _ecs, requests=True),
    "zeek": Format(_ZEEK, _zeek, requests=True),
    "squid": Format(_LINE, _squid, requests=True, json=False),
    "combined": _COMBINED,
    "nginx": _COMBINED,
    "apache": _COMBINED,
}
MAPPABLE = (*FIELDS, "status", "method", "content_type")


def format_named(name: str, field_map: tuple[str, ...] = ()) -> Format:
    """The format, with the paths of the operator's `FIELD=PATH` entries in place of its own."""
    base = _FORMATS[name]
    if not field_map:
        return base
    paths = dict(base.paths)
    for entry in field_map:
        field, _, path = (part.strip() for part in entry.partition("="))
        if field not in MAPPABLE or not path:
            raise ClickprintError(f"--field-map takes FIELD=PATH, where FIELD is one of {', '.join(MAPPABLE)}.")
        paths[field] = path
    if base is _NATIVE:
        return Format(paths, _request)
    return msgspec.structs.replace(base, paths=paths)


def find(document: Any, path: str) -> Any:
    """The value at a path. A key may hold dots itself, and a number is a position in a list.

    >>> find({"a": {"b.c": [{"d": 1}]}}, "a.b.c.0.d"), find({"a": 1}, "a.b")
    (1, None)
    """
    if isinstance(document, dict):
        if path in document:
            return document[path]
        dot = path.find(".")
        while dot > 0:
            if path[:dot] in document and (value := find(document[path[:dot]], path[dot + 1 :])) is not None:
                return value
            dot = path.find(".", dot + 1)
    elif isinstance(document, list):
        position, _, rest = path.partition(".")
        if position.isdecimal() and int(position) < len(document):
            return find(document[int(position)], rest) if rest else document[int(position)]
    return None

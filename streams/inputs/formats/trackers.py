"""Analytics trackers: which of their events a person caused, and the page that stands for each.

A warehouse's export and the live stream must give the same page for one event, though they spell its fields apart.
"""

import re
from contextlib import suppress
from typing import Any

import msgspec

from clickprint.streams.inputs.events import Event, Nothing, is_placeholder, located
from clickprint.streams.inputs.formats.format import Context, Fields, plain
from clickprint.streams.inputs.limits import TAG_CHARS
from clickprint.streams.inputs.pages import host_of

# Events that a timer, the system or a consent banner causes, by their names in lower case with underscores.
_NOT_BROWSING = re.compile(
    r"(?:^|_)consent(?:_|$)|^(?:cmp_visible|cookie_banner_.*|page_ping|transaction_item|web_vitals|screen_end"
    r"|application_(?:error|crashed|background(?:ed)?|install(?:ed)?|updated|uninstalled)|push_notification_(?:received|bounced)"
    r"|ping_event|percent_progress_event|video_(?:content|ad)_playing)$"
)
_SERVER_LIBRARY = re.compile(r"python|node|ruby|(?<![a-z])go(?![a-z])|java(?!script)|php|\.net|clojure|rust|^http$")
_NOT_IN_NAME = re.compile(r"[\s/?#;:]+")


def segment(fields: Fields, context: Context) -> Event | Nothing:
    """A message of Segment or RudderStack, or a row of a warehouse's tables, which have no type."""
    if "title" in fields or ("action" in fields and "type" not in fields):
        kind = "track"  # In an event's own table, `type` is one of its properties.
    else:
        on_site = "url" in fields or "context_url" in fields or "path" in fields or "name" not in fields
        kind = str(fields.get("type") or ("page" if on_site or _from_server(fields) else "screen")).lower()
    if kind not in ("page", "screen", "track") or fields.get("active") in (False, "false", "False"):
        return Nothing.SKIPPED
    if is_placeholder(fields.get("client")):
        fields["client"] = None if is_placeholder(fields.get("device")) else fields["device"]
    seen_at, given = fields.get("context_url"), fields.get("url")
    if kind == "page" and type(given) is str and type(seen_at) is str:
        if seen_at.startswith(given) or given[0] == "/":  # The canonical URL lacks the route, and a path the host.
            given = seen_at if given[0] != "/" else host_of(seen_at) + given
    elif kind != "page":
        given = seen_at or given  # An action's own `url` is that of a link or a product.
    fields["url"] = given or seen_at or fields.get("path")
    if kind == "track":
        name = fields.get("title") or fields.get("action")
        in_browser = seen_at or str(fields.get("user_agent")).startswith("Mozilla/")
        if _is_noise(name) or (_from_server(fields) and not in_browser):
            return Nothing.SKIPPED
        return _event(fields, context, "event", name)
    named_only = kind == "screen" or ("name" in fields and not (fields["url"] or "host" in fields))
    return _event(fields, context, kind if named_only else None, fields.get("name"))


def _from_server(fields: Fields) -> bool:
    """Mobile libraries are often given the channel "server" too, but they describe their device."""
    library = str(fields.get("library", "")).lower()
    return bool(_SERVER_LIBRARY.search(library)) or (fields.get("channel") == "server" and "device" not in fields)


def snowplow(fields: Fields, context: Context) -> Event | Nothing:
    """An enriched event."""
    name = fields.get("action", "page_view")
    kind = fields.get("type", name)
    if kind != "page_view" and (_is_noise(kind) or _is_noise(name) or fields.get("platform") == "srv"):
        return Nothing.SKIPPED
    if is_placeholder(fields.get("client")):
        others = (
            fields.get("device") or _entity(fields.get("contexts"), "client_session").get("userId"),
            fields.get("cookie"),
        )
        fields["client"] = next((other for other in others if not is_placeholder(other)), None)
    if "url" not in fields and "path" in fields:
        fields["url"] = f"{fields['path']}?{fields.get('query', '')}#{fields.get('fragment', '')}"
    if "stated" in fields:
        fields["timestamp"], fields["created"], fields["sent"] = fields["stated"], None, None
    elif "created" in fields:
        fields.setdefault("sent", fields["created"])  # Snowplow trusts a device's clock only for how long it waited.
    if name == "screen_view":
        screen = fields.get("screen") or _entity(fields.get("details"), "screen_view").get("name")
        if screen:
            return _event(fields, context, "screen", screen)
    return _event(fields, context, None if kind == "page_view" else "event", name)


def _entity(cell: Any, schema: str) -> dict[str, Any]:
    """The data with this schema, in a cell of self-describing JSON."""
    with suppress(msgspec.DecodeError, RecursionError, KeyError, TypeError):
        entities = (msgspec.json.decode(cell) if isinstance(cell, str) else cell)["data"]
        for entity in entities if isinstance(entities, list) else [entities]:
            if f"/{schema}/" in entity["schema"] and isinstance(entity["data"], dict):
                return entity["data"]
    return {}


def _is_noise(name: object) -> bool:
    return _NOT_BROWSING.search(str(name).lower().replace(" ", "_").replace("-", "_")) is not None


def _event(fields: Fields, context: Context, kind: str | None, name: object) -> Event:
    """An event of some `kind` other than a pageview becomes the page `host/kind/name`."""
    get = fields.get
    fields["timestamp"] = context.times.corrected(get("timestamp"), get("received"), get("created"), get("sent"))
    event = plain(fields, context)
    if not event.tags and isinstance(category := get("category"), str):
        event.tags = (category[:TAG_CHARS],)
    if kind:
        host = host_of(located(event.url, event.host) or "")
        event.url = f"{host}/{kind}/{_NOT_IN_NAME.sub('-', str(name or '').strip())}/"
    return event

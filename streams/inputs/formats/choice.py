"""The format that --format, --log-format and --field-map describe."""

from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.events import FIELDS
from clickprint.streams.inputs.formats import requests
from clickprint.streams.inputs.formats.format import Format, plain
from clickprint.streams.inputs.formats.registry import FORMATS, REQUEST_FIELDS
from clickprint.streams.inputs.syntax.templates import Template

_MAPPABLE = (*FIELDS, *REQUEST_FIELDS, "date", "time")

# A template names its values as nginx does, whichever server's it is.
_TEMPLATE = {
    "timestamp": "timestamp",
    "url": "request_uri | request | uri | document_uri",
    "query": "args | query_string",
    "host": "host | http_host | server_name",
    "user": "remote_user",
    "client": "client",
    "ip": "client",
    "forwarded": "http_x_forwarded_for | proxy_add_x_forwarded_for | http_x_real_ip | http_cf_connecting_ip",
    "user_agent": "http_user_agent",
    "method": "request_method",
    "status": "status",
    "content_type": "sent_http_content_type",
    "action": "squid_status",
    "elapsed": "request_time",
}


def choose_format(name: str, field_map: tuple[str, ...] = (), log_format: str | None = None) -> Format:
    """The format with this name, or that of a server's format string, with the `FIELD=PATH` entries applied.

    Raises ClickprintError if the name, an entry or the format string cannot be used.
    """
    if name not in FORMATS:
        raise ClickprintError(f"There is no format {name!r}: use one of {', '.join(sorted(FORMATS))}.")
    format = _from_template(name, log_format) if log_format else FORMATS[name]
    mapped = {}
    for entry in field_map:
        field, _, path = (part.strip() for part in entry.partition("="))
        if field not in _MAPPABLE or not path:
            raise ClickprintError(f"--field-map takes FIELD=PATH, where FIELD is one of {', '.join(_MAPPABLE)}.")
        mapped[field] = path
        if field == "timestamp" and "+" in path:  # The whole path is still tried first: a name may hold a plus.
            mapped |= zip(("date", "time", "zone"), path.split("+"), strict=False)
    if not mapped:
        return format
    paths = {**format.paths, **mapped}
    if "date" in mapped and "time" in mapped and "timestamp" not in mapped:
        paths.pop("timestamp", None)
    if "url" in mapped:
        paths.pop("context_url", None)  # Segment's, which would win for some events.
    if format.build is plain:
        return replace(format, paths=paths, build=requests.request, requests=True)
    return replace(format, paths=paths)


def _from_template(name: str, text: str) -> Format:
    if name not in ("auto", "squid", "combined", "nginx", "apache"):
        raise ClickprintError(f"--log-format is for nginx, Apache and Squid: leave out --format {name}.")
    template = Template(text, is_squid=name == "squid")
    return replace(
        FORMATS["combined"],
        paths=_TEMPLATE,
        build=requests.squid if template.server == "squid" else requests.web_server,
        line=template.parse,
        utc=template.utc,
        time_format=template.time_format,
    )

"""The table of formats."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from clickprint.streams.inputs.events import FIELDS
from clickprint.streams.inputs.formats import requests, trackers
from clickprint.streams.inputs.formats.format import Format, plain
from clickprint.streams.inputs.syntax import cef, positional, weblogs


def _own(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _with_columns(paths: Mapping[str, str]) -> dict[str, str]:
    """Add each path as a warehouse spells it, such as context_user_agent, for tables that are exported as JSON."""
    return {field: path + "|" + re.sub(r"\.|(?<=[a-z])(?=[A-Z])", "_", path).lower() for field, path in paths.items()}


def _also_under(key: str, paths: Mapping[str, str]) -> dict[str, str]:
    """Add each path inside a wrapping object."""
    return {field: path + "|" + re.sub(r"(?:^|(?<=\|)) *", key + ".", path) for field, path in paths.items()}


REQUEST_FIELDS = ("status", "method", "content_type", "action", "query", "forwarded")

_PAGEVIEWS = Format(title="CSV", paths=_own(*FIELDS), build=plain, looks_like=r'(?!\{).*\b(?i:timestamp)"?(?:[,;\t]|$)')
_LINE = _own("timestamp", "url", "host", "user", "client", "ip", "user_agent", "elapsed", *REQUEST_FIELDS)
_COMBINED = Format(
    title="an nginx or Apache log",
    paths=_LINE,
    build=requests.web_server,
    looks_like=r'[^\[]++\[\d[^\]]++\] "',
    line=weblogs.combined,
    tables=False,
    requests=True,
)
_SEGMENT = Format(
    title="Segment's events",
    paths=_with_columns(
        {
            "timestamp": "timestamp",
            "received": "receivedAt",
            "created": "originalTimestamp",
            "sent": "sentAt",
            "url": "properties.url | url",
            "context_url": "context.page.url",
            "path": "properties.path | path | context.page.path",
            "user": "userId",
            "client": "anonymousId",
            "device": "context.device.id",
            "id": "messageId | id",
            "ip": "context.ip | request_ip | context.request_ip",
            "user_agent": "context.userAgent",
            "type": "type",
            "action": "event",
            "title": "event_text",
            "name": "name | properties.name",
            "category": "category | properties.category",
            "channel": "channel",
            "library": "context.library.name",
            "active": "context.active",
        }
    ),
    build=trackers.segment,
    looks_like=r'(?is:.*(?:anonymous_?id|messageId|\bbatch": ?\[))',
    batch="batch",
    utc=True,
)

# A record that fits no format is compared with these in turn, so the most distinctive come first.
FORMATS: dict[str, Format] = {
    "cef": Format(
        title="CEF",
        paths={
            "timestamp": "rt | start | end",
            "url": "request",
            "host": "dhost",
            "user": "suser | suid",
            "client": "src | c6a2 | shost",
            "ip": "src | c6a2",
            "user_agent": "requestClientApplication",
            "method": "requestMethod",
            "status": "outcome",
            "action": "act | name",
            "protocol": "app",
            "port": "dpt",
        },
        build=requests.cef,
        looks_like=r".*\bCEF: ?\d\|",
        line=cef.parse,
        tables=False,
        requests=True,
    ),
    "squid": Format(
        title="a Squid log",
        paths=_LINE,
        build=requests.squid,
        looks_like=r"\s*+\d++\.\d++ ++-?\d++ \S++ [A-Z_]++/\d",
        line=weblogs.squid,
        tables=False,
        requests=True,
    ),
    "combined": _COMBINED,
    "nginx": _COMBINED,
    "apache": _COMBINED,
    "w3c": Format(
        title="a W3C log",
        paths={
            "date": "date",
            "time": "time",
            "url": "cs-uri | cs-uri-stem | cs-uri-path",
            "query": "cs-uri-query",
            "host": "x-host-header | cs-host | cs(Host)",
            "user": "cs-username",
            "client": "c-ip",
            "ip": "c-ip",
            "forwarded": "x-forwarded-for | cs(X-Forwarded-For)",
            "user_agent": "cs(User-Agent)",
            "method": "cs-method",
            "status": "sc-status",
            "content_type": "sc-content-type | rs(Content-Type)",
            "action": "sc-filter-result | s-action",
            "elapsed": "time-taken",
        },
        build=requests.w3c,
        looks_like=r"#(?:Software|Version|Fields):|.*cs-uri",
        requests=True,
        utc=True,
    ),
    "aws-elb": Format(
        title="an AWS load balancer's log",
        paths=_LINE,
        build=requests.web_server,
        looks_like=r"(?:\w++ )?\d{4}-\S+Z \S++ \S+:\d++ \S++ -?[\d.]++ ",
        line=weblogs.load_balancer,
        tables=False,
        requests=True,
    ),
    "paloalto": Format(
        title="a Palo Alto log",
        paths={
            "timestamp": "High Res Timestamp | Generate Time | Receive Time",
            "type": "Threat/Content Type",
            "url": "URL/Filename | URL",
            "user": "Source User",
            "client": "Source address",
            "ip": "Source address",
            "forwarded": "xff",
            "user_agent": "user_agent",
            "method": "http_method",
            "content_type": "contenttype",
            "action": "Action",
        },
        build=requests.palo_alto,
        looks_like=r".*,(?:THREAT,url|TRAFFIC,end|Threat/Content Type),",
        line=positional.palo_alto,
        requests=True,
    ),
    "zscaler": Format(
        title="a Zscaler web log",
        paths=_also_under(
            "event",
            {
                "timestamp": "epochtime | datetime | time",
                "url": "url | eurl",
                "host": "hostname | ehost",
                "user": "user | login | elogin",
                "location": "location | elocation",
                "client": "ClientIP | cip | cltip",
                "ip": "ClientIP | cip | cltip",
                "user_agent": "useragent | ua | eua",
                "method": "requestmethod | reqmethod",
                "status": "status | respcode",
                "content_type": "contenttype",
                "action": "action",
            },
        ),
        build=requests.zscaler,
        looks_like=r'(?s:.*(?:zscalernss|"eurl"))',
        requests=True,
        utc=True,
    ),
    "cloudflare": Format(
        title="a Cloudflare log",
        paths={  # Of the HTTP requests dataset, and then of Gateway HTTP.
            "timestamp": "EdgeStartTimestamp | Datetime",
            "url": "ClientRequestURI | ClientRequestPath | URL",
            "host": "ClientRequestHost | HTTPHost",
            "user": "Email",
            "client": "ClientIP | DeviceID | SourceInternalIP | SourceIP",
            "ip": "ClientIP | SourceIP",
            "user_agent": "ClientRequestUserAgent | UserAgent",
            "method": "ClientRequestMethod | HTTPMethod",
            "status": "EdgeResponseStatus | HTTPStatusCode",
            "content_type": "EdgeResponseContentType",
            "action": "SecurityAction | Action",
            "origin": "ClientRequestSource",
        },
        build=requests.cloudflare,
        looks_like=r"(?s:.*(?:EdgeStartTimestamp|HTTPHost))",
        requests=True,
        utc=True,
    ),
    "zeek": Format(
        title="a Zeek log",
        paths={
            "timestamp": "ts",
            "url": "uri",
            "host": "host | server_name",
            "server": "id.resp_h | id_resp_h",
            "client": "id.orig_h | id_orig_h",
            "ip": "id.orig_h | id_orig_h",
            "user_agent": "user_agent",
            "status": "status_code",
            "method": "method",
            "content_type": "resp_mime_types.0 | resp_mime_types",
        },
        build=requests.zeek,
        looks_like=r"#(?:separator|fields|close)\s|\d+\.\d+\tC\w+\t|.*id[._]orig_h",
        raw=True,
        requests=True,
    ),
    "snowplow": Format(
        title="Snowplow's events",
        paths={
            "timestamp": "derived_tstamp",
            "stated": "true_tstamp",
            "received": "collector_tstamp",
            "created": "dvce_created_tstamp",
            "sent": "dvce_sent_tstamp",
            "url": "page_url",
            "host": "page_urlhost",
            "path": "page_urlpath",
            "query": "page_urlquery",
            "fragment": "page_urlfragment",
            "user": "user_id",
            "client": "domain_userid",
            "device": "contexts_com_snowplowanalytics_snowplow_client_session_1.0.userId"
            " | contexts_com_snowplowanalytics_snowplow_client_session_1.0.user_id",
            "cookie": "network_userid",
            "id": "event_id",
            "ip": "user_ipaddress",
            "user_agent": "useragent",
            "platform": "platform",
            "type": "event",
            "action": "se_action | event_name | event",
            "category": "se_category",
            "screen": "|".join(
                f"unstruct_event_com_snowplowanalytics_{vendor}_screen_view_{version}.name"
                for vendor in ("mobile", "snowplow")
                for version in ("1", "1_0_0")
            ),
            "details": "unstruct_event",
            "contexts": "contexts",
        },
        build=trackers.snowplow,
        looks_like=r"(?:[^\t]*+\t){3}\d{4}-[^\t]*+\t[^\t]*+\t[a-z_]+\t|.*collector_tst",
        line=positional.snowplow,
        utc=True,
    ),
    "segment": _SEGMENT,
    "rudderstack": _SEGMENT,
    "ecs": Format(
        title="Elastic ECS",
        paths=_also_under(
            "_source",
            {
                "timestamp": "@timestamp",
                "received": "event.ingested | event.created",
                "duration": "event.duration",
                "url": "url.full | url.original | url.path",
                "query": "url.query",
                "fragment": "url.fragment",
                "host": "url.domain | destination.domain | tls.client.server_name",
                "user": "user.name | user.id | user.email | source.user.name | client.user.name",
                "client": "device.id | client.ip | source.ip | client.address | source.address",
                "device": "device.id",
                "address": "client.ip | source.ip | client.address | source.address",
                "observer": "observer.type | observer.vendor | observer.product | observer.serial_number",
                "ip": "client.ip | source.ip",
                "forwarded": "network.forwarded_ip",
                "user_agent": "user_agent.original",
                "status": "http.response.status_code | squid.status_code",
                "method": "http.request.method",
                "content_type": "http.response.mime_type | squid.content_type",
                "kind": "event.type",
                "action": "event.action",
                "result": "squid.result_code",
            },
        ),
        build=requests.ecs,
        looks_like=r'(?s:.*"@timestamp")',
        batch="hits.hits",
        requests=True,
    ),
    "auto": _PAGEVIEWS,
    "csv": _PAGEVIEWS,
    "jsonl": replace(_PAGEVIEWS, tables=False),
}

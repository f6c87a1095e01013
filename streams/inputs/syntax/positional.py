"""Rows that never have a header, because their maker has fixed the order of their columns."""

import csv
from collections.abc import Mapping, Sequence

from clickprint.streams.inputs.formats.format import Context, Fields
from clickprint.streams.inputs.limits import InvalidRecord

_SNOWPLOW_WIDTH = 131
_SNOWPLOW = {
    1: "platform",
    3: "collector_tstamp",
    4: "dvce_created_tstamp",
    5: "event",
    6: "event_id",
    12: "user_id",
    13: "user_ipaddress",
    14: "user_fingerprint",
    15: "domain_userid",
    17: "network_userid",
    29: "page_url",
    33: "page_urlhost",
    35: "page_urlpath",
    36: "page_urlquery",
    37: "page_urlfragment",
    52: "contexts",
    53: "se_category",
    54: "se_action",
    58: "unstruct_event",
    77: "useragent",
    119: "dvce_sent_tstamp",
    124: "derived_tstamp",
    126: "event_name",
    130: "true_tstamp",
}
# Each version of PAN-OS adds columns at the end. They are named as in the firewall's own export.
_PALO_ALTO = {
    1: "Receive Time",
    4: "Threat/Content Type",
    6: "Generate Time",
    7: "Source address",
    12: "Source User",
    30: "Action",
    31: "URL/Filename",
    41: "contenttype",
    46: "user_agent",
    48: "xff",
    64: "http_method",
}


def snowplow(line: str, context: Context) -> Fields:
    """An enriched event."""
    cells = line.split("\t")
    if len(cells) != _SNOWPLOW_WIDTH or cells[3] == _SNOWPLOW[3]:
        raise InvalidRecord("bad_line", f"The row has {len(cells)} columns where {_SNOWPLOW_WIDTH} are expected.")
    return _named(cells, _SNOWPLOW)


def palo_alto(line: str, context: Context) -> Fields:
    """A line of any of the firewall's logs, as it sends them by syslog."""
    try:
        cells = next(csv.reader([line]))
    except csv.Error:
        cells = []
    if len(cells) > 2 and cells[2].isalpha():  # A relay took the start of the line for a program's name.
        cells.insert(0, "")
    if len(cells) < 7 or not (cells[1][:1].isdigit() and cells[3].isupper()):
        raise InvalidRecord("bad_line", "The line is not in the default syslog format of PAN-OS.")
    return {"Threat/Content Type": cells[3]} | _named(cells, _PALO_ALTO)


def _named(cells: Sequence[str], names: Mapping[int, str]) -> Fields:
    return {name: cells[position] for position, name in names.items() if position < len(cells) and cells[position]}

"""The lines of Squid's native log, the combined log of nginx and Apache, and the logs of AWS's load balancers."""

import re
from functools import lru_cache
from urllib.parse import unquote

from clickprint.streams.inputs.addresses import Proxies, normal_address, parse_address
from clickprint.streams.inputs.formats.format import Context, Fields
from clickprint.streams.inputs.limits import InvalidRecord

QUOTED = r'(?:[^"\\]++|\\.)*+'

_SQUID = re.compile(
    r"\s*+(?P<timestamp>\d++\.\d++) ++(?P<elapsed>-?\d++) (?P<client>\S++) (?P<action>[A-Z_]++)/(?P<status>\d++|-) "
    r"(?:\d++|-) (?P<method>\S++) (?P<url>\S++) (?P<user>.{1,800}?) (?:[A-Z_]++|-)/\S*+ (?P<content_type>\S++)"
)
_REQUEST = rf'(?:(?P<method>[A-Z]++) (?P<url>(?:[^\s"\\]++|\\.)++))?{QUOTED}'
_AFTER_TIME = re.compile(
    rf'{_REQUEST}" (?P<status>\d{{3}}|-) \S++(?: "{QUOTED}" "(?P<user_agent>{QUOTED})")?(?P<forwarded>.++)?'
)
# A host, then forwarded-for lists or addresses, then the ident and the user.
_IPV6 = r"[\da-fA-F]*+:[\da-fA-F]*+:[\da-fA-F:.]*+(?:%[\w.-]++)?"
_HOP = rf"(?:[\d.]{{7,15}}+(?::\d++)?|{_IPV6}|\[{_IPV6}\](?::\d++)?|unknown|unix:)"
_HOPS = rf"{_HOP}(?:,[ ]?{_HOP})*+"
_BEFORE_TIME = re.compile(
    rf"""\s*+(?:(?!{_HOPS}\ )(?P<host>[\w.-]++(?::\d++)?)\ (?={_HOP}|["(])
             |(?P<host_and_port>[\w.-]++:\d++)\ (?=[\w.:-]{{2,}}+\ \S++\ \S))?
    (?P<first>{_HOPS}(?=\ )|"(?:{_HOPS}|-)"|[\w.-]++)
    (?:\ (?P<second>{_HOPS}(?=\ )|"(?:{_HOPS}|-)"|\((?:{_HOPS}|-)\)|-(?=\ -\ -$)))?
    \ (?P<ident>[^\s\[]++)\ (?P<user>[^\[]++)""",
    re.VERBOSE,
)
_UNSET = ("-", "_")  # nginx's default host is _.
_FORWARDED = re.compile(rf'"({_HOPS})"')
_UPSTREAM = re.compile(r"(?:10|127|172|192\.168)\.[\d.]++:\d++")
_NAME_WITH_SPACES = re.compile(r"(?:[^\W\d][^\W\d_]*+(?:[\\'’-][^\W\d]++)*+[.,]?(?: |$))++|.*\bCN=.*")
_ESCAPE = re.compile(r'\\x([0-9A-Fa-f]{2})|\\([\\"])')
_LOAD_BALANCER = re.compile(
    r"(?:\w++ )?(?P<timestamp>\d{4}-\S++) \S++ (?P<client>\S+):\d++ \S++ (?:-?[\d.]++ ){3}(?P<status>\d++|-) "
    rf'\S++ \S++ \S++ "{_REQUEST}"(?: "(?P<user_agent>{QUOTED})")?(?:.*?" \S++ (?P<started>\d{{4}}-[\dT:.-]++Z) ")?'
)


def squid(line: str, context: Context) -> Fields:
    """A line of Squid's native format."""
    fields = _groups(_SQUID, line, "Squid's native format")
    fields["timestamp"], fields["ip"] = float(fields["timestamp"]), fields.get("client")
    if "user" in fields and not fields["user"].isalnum():
        fields["user"] = squid_user(fields["user"])
    return fields


def squid_user(text: str) -> str:
    r"""Squid doubles a backslash, and percent-encodes the rest.

    >>> print(squid_user(r"CORP\\zo%c3%ab"))
    CORP\zoë
    """
    return unquote(text.replace("\\\\", "\\"), errors="strict")


def combined(line: str, context: Context) -> Fields:
    """A line of the common or combined format, with a virtual host or forwarded addresses if it has them."""
    start, _, rest = line.partition('] "')
    start, _, time = start.rpartition(" [")
    fields = _groups(_AFTER_TIME, rest if start else "", "the combined log format")
    if "forwarded" in fields:
        lists = _FORWARDED.findall(fields.pop("forwarded"))
        if hops := next((hops for hops in lists if not _UPSTREAM.match(hops)), None):
            fields["forwarded"] = hops
    if len(start) > 2000:
        raise _extra_fields()
    fields.update(_who(start, context.proxies), timestamp=time)
    if "\\" in rest:
        fields |= {name: unescaped(name, fields[name]) for name in ("url", "user_agent") if name in fields}
    return fields


@lru_cache(1 << 14)
def _who(start: str, proxies: Proxies) -> Fields:
    """The host, client and user, from what stands before the time."""
    found = _BEFORE_TIME.fullmatch(start)
    if not found or (" " in found["user"] and found["ident"] != "-"):
        raise _extra_fields()
    lists = [hops for name in ("first", "second") if (hops := (found[name] or "-").strip('"()')) != "-"]
    clients = {proxies.visitor(hops) if "," in hops else normal_address(hops) for hops in lists} - {None}
    if len(clients) > 1:  # The balancer's address and the forwarded ones, in either order.
        clients = {client for client in clients if client and not proxies.is_own(client)}
        if len(clients) != 1:
            raise InvalidRecord(
                "bad_line",
                "The line starts with two addresses, and either could be the visitor's: name the balancer with "
                "--trusted-proxies, or give the server's format with --log-format.",
            )
    client = clients.pop() if clients else None
    fields = {"host": found["host"] or found["host_and_port"], "client": client, "ip": client}
    if found["user"] not in ("-", '""'):
        fields["user"] = _checked_user(unescaped("user", found["user"]))
    return {name: value for name, value in fields.items() if value and value not in _UNSET}


def _checked_user(user: str) -> str:
    """A user may have spaces, so other fields could pass for part of one. Raises InvalidRecord if they may have."""
    if not _NAME_WITH_SPACES.fullmatch(user) if " " in user else parse_address(user.partition(",")[0]):
        raise _extra_fields()
    return user


def _extra_fields() -> InvalidRecord:
    return InvalidRecord(
        "bad_line",
        "The line has other fields before its time than a client, an ident and a user: "
        "give the server's format with --log-format.",
    )


def unescaped(name: str, text: str) -> str:
    r"""Undo the escapes of nginx and Apache. A user that is not UTF-8 raises UnicodeError.

    >>> print(unescaped("user", r"CORP\x5Czo\xC3\xAB"), unescaped("url", r"/caf\xE9"))
    CORP\zoë /caf%E9
    """
    if "\\" not in text:
        return text
    encoded = text if name == "url" else text.replace("%", "%25")
    encoded = _ESCAPE.sub(lambda found: "%" + (found[1] or f"{ord(found[2]):X}"), encoded)
    return encoded if name == "url" else unquote(encoded, errors="strict" if name == "user" else "replace")


def load_balancer(line: str, context: Context) -> Fields:
    """A line of an Application or a Classic Load Balancer. The former also says when the request began."""
    fields = _groups(_LOAD_BALANCER, line, "the format of an Application or Classic Load Balancer")
    fields["timestamp"] = fields.pop("started", fields["timestamp"])
    fields["ip"] = fields["client"]
    if fields.get("url", "").endswith("-") and "user_agent" not in fields:  # It could not be parsed.
        del fields["url"]
    return fields


def _groups(pattern: re.Pattern[str], line: str, name: str) -> Fields:
    found = pattern.match(line)
    if not found:
        raise InvalidRecord("bad_line", f"The line is not in {name}.")
    fields = found.groupdict("-")
    return {field: text for field, text in fields.items() if text != "-"} if "-" in fields.values() else fields

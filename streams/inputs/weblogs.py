"""The lines of Squid's native log, and of the combined log of nginx and Apache."""

import re
from urllib.parse import unquote

from clickprint.streams.inputs.formats import Fields
from clickprint.streams.inputs.limits import InvalidRecord

SQUID = re.compile(
    r"\s*+(?P<timestamp>\d++\.\d++) ++-?\d++ (?P<client>\S++) (?P<result>[A-Z_]++)/(?P<status>\d++) \d++ "
    r"(?P<method>\S++) (?P<url>\S++) (?P<user>.{1,800}?) [A-Z_]++/\S++ (?P<content_type>\S++)"
)
_QUOTED = r'(?:[^"\\]++|\\.)*+'
COMBINED = re.compile(
    r"\s*+(?:(?P<host>\S+?:\d++|\S++(?= [\d.:a-f]++ - )) )?(?P<client>\S++) \S++ (?P<user>[^\[]{1,800}?) "
    rf'\[(?P<timestamp>[^\]]++)\] "(?:(?P<method>[A-Z]++) (?P<url>(?:[^\s"\\]++|\\.)++))?{_QUOTED}" '
    rf'(?P<status>\d{{3}}) \S++(?: "{_QUOTED}" "(?P<user_agent>{_QUOTED})")?'
)
_ESCAPE = re.compile(r"\\x([0-9A-Fa-f]{2})")


def squid(line: str) -> Fields:
    fields = _groups(SQUID, line, "Squid's native format")
    if "user" in fields:
        fields["user"] = unquote(fields["user"], errors="strict")
    return fields


def combined(line: str) -> Fields:
    fields = _groups(COMBINED, line, "the combined log format")
    for field in ("user", "url"):
        if "\\" in fields.get(field, ""):
            text = fields[field].replace("%", "%25") if field == "user" else fields[field]
            text = _ESCAPE.sub(r"%\1", text.replace("\\\\", "%5C"))
            fields[field] = unquote(text, errors="strict") if field == "user" else text
    return fields


def _groups(pattern: re.Pattern[str], line: str, name: str) -> Fields:
    found = pattern.match(line)
    if not found:
        raise InvalidRecord("bad_line", f"The line is not in {name}.")
    return {field: text for field, text in found.groupdict().items() if text not in (None, "-", '""')}

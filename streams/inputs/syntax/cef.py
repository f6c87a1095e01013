"""ArcSight's Common Event Format: seven fields between bars, then `key=value` pairs whose values may hold spaces."""

import re

from clickprint.streams.inputs.formats.format import Context, Fields
from clickprint.streams.inputs.limits import InvalidRecord

_FIELD = r"((?:[^|\\]++|\\.)*+)\|"
# A syslog relay takes "CEF:" for the program's name, and so may drop it or put a space after it.
_HEADER = re.compile(r"(?:[^|]*?CEF: ?)?\d\|" + _FIELD * 6)
_HEADER_NAMES = ("deviceVendor", "deviceProduct", "deviceVersion", "deviceEventClassId", "name", "severity")
_KEY = re.compile(r"(?:^|[ \t])([\w.\[\]-]++)=")
_ESCAPE = re.compile(r"\\([\\=|])")


def parse(line: str, context: Context) -> Fields:
    r"""The header's fields and the pairs.

    >>> parse(r"CEF:0|A\|B|Proxy|1|200|Allowed|3|suser=Ann Lee request=a.example/?id\=7", None)["request"]
    'a.example/?id=7'
    """
    header = _HEADER.match(line)
    if not header:
        raise InvalidRecord(
            "bad_line", "The line is not CEF, which starts with CEF:0 and six more fields between bars."
        )
    _, *pairs = _KEY.split(line[header.end() :])
    fields = dict(zip(_HEADER_NAMES, header.groups(), strict=True))
    for key, value in zip(pairs[::2], pairs[1::2], strict=True):
        value = value.strip().strip('"')
        if value != "-":
            fields[key] = _ESCAPE.sub(r"\1", value) if "\\" in value else value
    return fields

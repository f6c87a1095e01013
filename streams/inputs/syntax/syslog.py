"""The syslog header around a record: RFC 5424, RFC 3164, and the lines that syslog daemons write to files."""

import re

_OLD_TIME = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ +\d\d?\ (?:\d{4}\ )?\d\d:\d\d:\d\d(?:\.\d++)?"
_NEW_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?(?:Z|[+-]\d\d:?\d\d)"
_HOST = r"(?!\d{4}\ )[\w.:-]++(?<!:)\ "
_TAG = r"[A-Za-z_(/][\w.()/@-]*+(?:\[\d++\]:?|:)(?:\ |$)"
_PAYLOAD = r"(?:[A-Za-z][\w-]*+\ )?(?=\{|CEF:|\d*+,\d{4}/)"  # JSON, CEF or PAN-OS, which often come with no tag.
_HEADER = re.compile(
    rf"""(?:\d{{1,6}}\ (?=<))?(?:
      (?:<\d{{1,3}}>|(?=1\ \d{{4}}-))1\ (?P<rfc5424>\S++)(?:\ \S++){{4}}
        \ (?:-|(?:\[(?:[^\]"]++|"(?:[^"\\]++|\\.)*+")*+\])++)(?:\ |$)
    | <\d{{1,3}}>\ ?(?:(?P<rfc3164>{_OLD_TIME}|{_NEW_TIME}(?=\ (?:{_HOST})?(?:{_TAG}|{_PAYLOAD})))\ (?:{_HOST})?)?
        (?:{_TAG}|{_PAYLOAD})?
    # With no priority, a line that merely starts with a time must not pass for syslog.
    | (?P<file>{_OLD_TIME}|{_NEW_TIME})\ (?:{_HOST})?(?:{_TAG}|{_PAYLOAD})
    | (?P<untagged>{_OLD_TIME})\ (?![AP]M\ ){_HOST}
    )\ *+\ufeff?(?:@cee:\ ?)?""",
    re.VERBOSE,
)
_REPEATED = re.compile(r"message repeated \d++ times: \[ ?(.*)\]")


def unwrap(line: str) -> tuple[str, str | None] | None:
    """The message, and the header's time if it has one. None if the line has no header.

    >>> unwrap("<190>Mar  2 09:15:00 web1 nginx[7]: hello"), unwrap("<14>1 - - - - - - hello"), unwrap("hello")
    (('hello', 'Mar  2 09:15:00'), ('hello', None), None)
    """
    header = _HEADER.match(line)
    if not header:
        return None
    message, time = line[header.end() :], header[header.lastgroup] if header.lastgroup else None
    if repeated := _REPEATED.fullmatch(message):
        message = repeated[1]
    if "\t" not in message and message.count("#011") > 1:  # How rsyslog writes a tab.
        message = message.replace("#011", "\t")
    return message, None if time == "-" else time

"""The operator's own format string: nginx's `log_format`, Apache's `LogFormat` or Squid's `logformat`.

Each is cut into text and variables, and becomes a regular expression. Variables get the names that nginx gives them.
"""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.formats.format import Context, Fields
from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.syntax.weblogs import QUOTED, squid_user, unescaped

_APACHE = {
    "a": "remote_addr",
    "h": "remote_addr",
    "u": "remote_user",
    "r": "request",
    "m": "request_method",
    "U": "uri",
    "q": "args",
    "s": "status",
    "v": "server_name",
    "V": "host",
}
_APACHE_PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "env_", "n": "note_", "x": ""}
_APACHE_TIMES = {"sec": "msec", "msec": "msec", "usec": "msec", "msec_frac": "fraction", "usec_frac": "fraction"}
_SQUID = {
    ">a": "remote_addr",
    ">A": "remote_addr",
    **dict.fromkeys(("un", "ul", "ue", "us"), "remote_user"),
    **dict.fromkeys(("rm", ">rm"), "request_method"),
    **dict.fromkeys(("ru", ">ru"), "request_uri"),
    **dict.fromkeys(("rp", ">rp"), "uri"),
    **dict.fromkeys((">rd", ">sni"), "host"),
    **dict.fromkeys((">Hs", "Hs"), "status"),
    "mt": "sent_http_content_type",
    "Ss": "squid_status",
    "ts": "msec",
    "tu": "fraction",
    "tS": "started",
    "tr": "request_time",
}
_SQUID_PREFIXES = {">h": "http_", ">ha": "http_", "<h": "sent_http_", "note": "note_"}

_NGINX_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_APACHE_VARIABLE = re.compile(r"%%|%[<>!\d,]*(?:\{([^}]*)\})?[<>]?(\^t[io]|[a-zA-Z])")
_SQUID_VARIABLE = re.compile(
    r"""%%|%["\[#/']?(-?)([\d.]*)(?:\{([^}]*)\})?(?:\w+::)?([<>]?[a-zA-Z]+(?:_[a-z]+)*)(?:\{([^}]*)\})?"""
)
_ONLY_IN_SQUID = re.compile(r"%[\[\d.]*(?:>a|ts|t[lgS]|>?ru|un)\b")

_REQUEST = re.compile(r"[A-Z]++ \S")
_TIMES = ("started", "time_iso8601", "time_local", "msec", "time_custom")  # The first that a template has is used.
_LIST = r"[^\s,\"]*+(?:(?:, ?| : )[^\s,\"]++)*+"
# Where the text after a variable does not show its end.
_PATTERNS = {
    "time_local": r"\d\d/\w{3}/\d{4}:[\d:]{8} [+-]\d{4}",
    "time_iso8601": r"[\d-]{10}T[\d:]{8}(?:Z|[+-]\d\d:\d\d)",
    "remote_addr": r"[\w.:%\[\]-]{1,255}",
    "scheme": r"[a-z]*+",
    "is_args": r"\??",
}
_UNSET = ("", "-", '""')
_ROLES = {"remote_user": "user", "request": "url", "request_uri": "url", "uri": "url", "args": "url"}
_WITH_SPACES = {
    "request": r"[A-Z]++ \S++ HTTP/[\d.]++|\S*+",
    "remote_user": r".{0,256}?",
    "http_user_agent": r".{0,1000}?",
    "sent_http_content_type": r"[^\s;]*+(?:; ?[\w-]++=\S++)?",
}


class _Variable(NamedTuple):
    name: str
    padded: bool = False
    time_format: str | None = None


class Template:
    """Reads lines by a format string, given alone or as the whole directive.

    Raises ClickprintError if its lines would have no time or no URL.

    >>> Template('$remote_addr [$time_local] "$request" $cookie_uid').parse(
    ...     '192.0.2.7 [02/Mar/2026:09:15:00 +0000] "GET / HTTP/1.1" ann', None)["cookie_uid"]
    'ann'
    """

    def __init__(self, text: str, is_squid: bool = False) -> None:
        is_squid = is_squid or text.startswith("logformat ") or bool(_ONLY_IN_SQUID.search(text))
        text = _without_directive(text.strip()).replace('\\"', '"').replace("\\t", "\t").removesuffix("\\n")
        self.server = "squid" if is_squid else "nginx" if _NGINX_VARIABLE.search(text) else "apache"
        self.utc = self.server == "squid" and bool(re.search(r"[%}]tg\b", text))
        parts = [part for part in {"nginx": _nginx, "apache": _apache, "squid": _squid}[self.server](text) if part]
        variables = [part for part in parts if isinstance(part, _Variable)]
        self._names = [variable.name for variable in variables]
        self._time = next((name for name in _TIMES if name in self._names), None)
        if not self._time:
            raise ClickprintError("--log-format has no time, such as $time_local, %t or %ts.")
        if {"request", "request_uri", "uri", "document_uri", "host", "http_host"}.isdisjoint(self._names):
            raise ClickprintError("--log-format has no request or URL, such as $request, %r or %ru.")
        self.time_format = None
        if self._time == "time_custom":  # Apache may give it in pieces.
            self._pieces = [at for at, name in enumerate(self._names) if name in ("time_custom", "fraction")]
            self.time_format = " ".join(variables[at].time_format or "%f" for at in self._pieces)
        self._pattern = re.compile(r"\s*".join(["", "".join(_expression(parts)), ""]))

    def parse(self, line: str, context: Context) -> Fields:
        """The line's variables, with `timestamp` and `client`. Raises InvalidRecord if it does not fit."""
        found = self._pattern.fullmatch(line)
        if not found:
            raise InvalidRecord("bad_line", "The line does not fit --log-format.")
        values = found.groups()
        fields = {name: text for name, text in zip(self._names[::-1], values[::-1], strict=True) if text not in _UNSET}
        if "request" in self._names and not _REQUEST.match(fields.get("request", "")):
            return {}  # A connection that asked for nothing.
        if self.server == "squid":
            if "remote_user" in fields:
                fields["remote_user"] = squid_user(fields["remote_user"])
            if self._time == "started":
                fields.pop("request_time", None)
        elif "\\" in line:
            fields = {name: unescaped(_ROLES.get(name, name), text) for name, text in fields.items()}
        if self.time_format:
            fields["timestamp"] = " ".join(values[at] for at in self._pieces)
        elif self._time in fields:
            fraction = "." + fields["fraction"].zfill(3) if self._time == "msec" and "fraction" in fields else ""
            fields["timestamp"] = fields[self._time] + fraction
        if "is_args" in self._names and "is_args" not in fields and "uri" in fields:
            fields["uri"] = fields["uri"].removesuffix("-")  # What nginx writes for the empty $args that follows.
        if "remote_addr" in fields:
            fields["client"] = fields["remote_addr"]
        return fields


def _without_directive(text: str) -> str:
    try:
        if text.startswith("log_format "):
            _, _, *pieces = shlex.split(text.removesuffix(";"))
            return "".join(piece for piece in pieces if not piece.startswith("escape="))
        if text.startswith("LogFormat "):
            return shlex.split(text)[1]
    except ValueError:
        raise ClickprintError("--log-format is a directive with no format in it, or an unclosed quote.") from None
    return text.split(None, 2)[-1] if text.startswith("logformat ") else text


def _pieces(pattern: re.Pattern[str], text: str) -> Iterator[str | re.Match[str]]:
    end = 0
    for found in pattern.finditer(text):
        yield text[end : found.start()]
        yield "%" if found[0] == "%%" else found
        end = found.end()
    yield text[end:]


def _nginx(text: str) -> Iterator[str | _Variable]:
    for piece in _pieces(_NGINX_VARIABLE, text):
        yield piece if isinstance(piece, str) else _Variable((piece[1] or piece[2]).lower())


def _apache(text: str) -> Iterator[str | _Variable]:
    for piece in _pieces(_APACHE_VARIABLE, text):
        if isinstance(piece, str):
            yield piece
            continue
        argument, code = piece.groups()
        if code == "t" and (argument := re.sub("^(?:begin|end):?", "", argument or "")):
            known = _APACHE_TIMES.get(argument)
            yield _Variable(known) if known else _Variable("time_custom", time_format=argument)
        elif code == "t":
            yield from ("[", _Variable("time_local"), "]")
        elif argument and code in _APACHE_PREFIXES:
            yield _Variable(_APACHE_PREFIXES[code] + _snake(argument))
        else:
            yield _Variable(_APACHE.get(code, code) if not argument else f"{argument}_{code}")


def _squid(text: str) -> Iterator[str | _Variable]:
    for piece in _pieces(_SQUID_VARIABLE, text):
        if isinstance(piece, str):
            yield piece
            continue
        left, width, before, code, after = piece.groups()
        argument, padded = before or after, bool(left or (width and width[0] not in "0."))
        if code in ("tl", "tg"):
            yield _Variable("time_custom" if argument else "time_local", padded, argument)
        elif argument and code in _SQUID_PREFIXES:
            yield _Variable(_SQUID_PREFIXES[code] + _snake(argument), padded)
        else:
            yield _Variable(_SQUID.get(code, code), padded)


def _snake(name: str) -> str:
    return name.lower().replace("-", "_")


def _expression(parts: list[str | _Variable]) -> Iterator[str]:
    quoted = False
    for at, part in enumerate(parts):
        if isinstance(part, str):
            quoted ^= part.count('"') % 2 == 1
            yield re.escape(part)
            continue
        text_after = next((other for other in parts[at + 1 :] if isinstance(other, str)), "")
        touches = at + 1 < len(parts) and isinstance(parts[at + 1], _Variable)
        group = f"({_value(part, text_after, touches, quoted)})"
        yield f" *{group} *" if part.padded else group


def _value(variable: _Variable, text_after: str, touches: bool, quoted: bool) -> str:
    """The expression for a variable's value. It `touches` the next variable if no text stands between them."""
    name, end = variable.name, text_after[:1]
    if variable.time_format:
        spaces = len(re.findall(r" +", variable.time_format))
        return rf" ?\S{{1,40}}(?: +\S{{1,40}}){{{spaces}}}"
    if name in _PATTERNS:
        return _PATTERNS[name]
    if touches:  # A path ends at its query, and a host at its path.
        return rf"[^?{re.escape(end)}]*+" if name.endswith("uri") else rf"[^\s\"/?{re.escape(end)}]*+"
    if quoted and end == '"':
        return QUOTED
    if end in ("", " "):
        if name.endswith("forwarded_for") or name.startswith("upstream_"):
            return _LIST
        # A user's spaces can be told from those between fields only by more text, such as a bracket.
        if name in _WITH_SPACES and (name != "remote_user" or text_after.strip()):
            return _WITH_SPACES[name]
        return r"\S*+"
    return rf"[^{re.escape(end)}]*+"

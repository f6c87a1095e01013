"""What may be shown of a rejected record.

Input that was rejected cannot be trusted to be well formed, so nothing is shown because it looks harmless. Values
are shown only where a time, an identity or a URL is expected, URLs only as pages, and everything else as `…`.
"""

import re
from contextlib import suppress

import msgspec

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Pageview
from clickprint.models.time import rfc3339
from clickprint.streams.inputs.limits import EXCERPT_BYTES
from clickprint.streams.inputs.pages import to_page
from clickprint.streams.inputs.syntax.tables import SEPARATORS, Table

HIDDEN = "…"
_LOOKED_AT = 4096
_PROSE_WORDS = 12

_URL_FIELDS = frozenset({"url", "host", "uri", "full", "page_url", "server_name"})
_PLAIN_FIELDS = frozenset(
    {"timestamp", "@timestamp", "ts", "time", "received", "receivedat", "type", "user", "userid", "client", "ip"}
)
_TOKEN = re.compile(r'"(?P<text>(?:[^"\\]++|\\.)*+)(?P<closed>")?(?P<key>\s*+:)?|[^\s"{}\[\],]++', re.DOTALL)
_KEY = re.compile(r"[@$]?[A-Za-z_][A-Za-z_ -]{0,30}\d?|(?:id|url|user|event|http|source|client)\.[a-z_.]{1,30}")
_SECRET = re.compile(
    r"\?|%3f|\\u003f|(?:pass|pwd|secret|token|cookie|auth|bearer|basic|key|credential|session)[\w-]{0,20}+\W{0,2}[\s:=]",
    re.IGNORECASE,
)
_SECRET_PART = re.compile(  # Even the keys in such an object may be secret.
    r'(?:pass|secret|token|cookie|auth|credential|session|header|quer|search|param)[\w-]{0,20}+"\s*+:\s*+[{\[]',
    re.IGNORECASE,
)
_TIME_OR_ADDRESS = re.compile(
    r"\[?(?:\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}(?:[T: ][\d:.,]{1,18}Z?)?|\d\d?:\d\d[\d:.]{0,13}Z?)?(?:[+-]\d\d:?\d\d)?\]?"
    r"|\d{10}(?:\d{3}|\.\d{1,9})?|\d{1,3}(?:\.\d{1,3}){3}|[\d.,]{1,8}[Ee]\+\d\d|-?\d{1,5}(?:\.\d+)?|[A-Z_]+/\d{3}"
)
_TAGS = re.compile(r'"tags"\s*+:\s*+(\[[^\]]*+|"[^"]*+)', re.IGNORECASE)
_WORD = re.compile(r"""(?:[^\W\d]{1,16}[\\-]){0,2}[^\W\d]{1,16}-?\d{0,6}[,:]?|-""")


class Excerpts:
    """Makes the `input` of rejected records. `tagger` says which sites are too sensitive to name."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger

    def of_pageview(self, pageview: Pageview) -> str:
        """The time, user, client and page, as JSON."""
        named = all(map(self._tagger.may_name_tag, pageview.tags))
        fields = {
            "timestamp": rfc3339(pageview.time),
            "user": pageview.user,
            "client": pageview.client,
            "url": self._page(pageview.page) if named else HIDDEN,
        }
        return _clipped(msgspec.json.encode(fields).decode())

    def of_record(self, record: bytes, table: Table | None = None) -> str:
        """The start of a record, with most values hidden. `table` has the columns of its source, if that has any."""
        excerpt = self._of_record(record, table)
        if "." in excerpt and not all(map(self._tagger.may_name_tag, _own_tags(record, table))):
            return HIDDEN  # The event's own tags make its site sensitive.
        return excerpt

    def _of_record(self, record: bytes, table: Table | None) -> str:
        text = record[:_LOOKED_AT].decode(errors="replace")
        if text.lstrip("\ufeff \t\r\n").startswith(("{", "[")) or '":' in text:
            return _clipped(self._json(text))
        if table and len(record) <= _LOOKED_AT and (row := self._row(text, table)):
            return _clipped(row)
        separator = max(SEPARATORS, key=text.count)
        if table or (text.count(separator) >= 2 and "HTTP/" not in text):
            *cells, _ = _SECRET.split(text, 1)[0].split(separator)
            return _clipped(separator.join([*map(self._unknown_cell, cells), HIDDEN]))
        return _clipped(self._text(text))

    def of_time(self, stamp: object) -> str | None:
        """A timestamp that was refused, unless it may be something else that has slipped into its place."""
        text = self._text(str(stamp))
        return text if HIDDEN not in text and re.search(r"(?<![^\W\d])\d{4}|\d:\d\d", text) else None

    def _text(self, text: str) -> str:
        """Short words, times and pages, up to the first query or mention of a secret."""
        text, *secret = _SECRET.split(text[:_LOOKED_AT], 1)
        words = text.split()
        shown = [self._word(word, whole=position < len(words)) for position, word in enumerate(words[:_PROSE_WORDS], 1)]
        return " ".join([*shown, HIDDEN] if secret or len(words) > _PROSE_WORDS else shown)

    def _word(self, word: str, whole: bool) -> str:
        """The last word may have been cut short, and part of a sensitive site's name would not be known as one."""
        if _TIME_OR_ADDRESS.fullmatch(word) or _WORD.fullmatch(word):
            return word
        return self._page(word) if whole and ("://" in word or word.startswith("/")) else HIDDEN

    def _page(self, url: str) -> str:
        with suppress(ValueError):
            page = to_page(url, "site.invalid")
            # An @ past the host means that a password with a slash or a question mark in it was taken for one.
            sound = "." in page.partition("/")[0] and not re.match(r"(?:\w+://)?+[^/?#@]*+[/?#].*@", url)
            if sound and self._tagger.may_name_site(page):
                return page.removeprefix("site.invalid")
        return HIDDEN

    def _value(self, field: str, text: str) -> str:
        if not text:
            return text
        if field in _URL_FIELDS:
            return self._page(text)
        return self._text(text) if field in _PLAIN_FIELDS else HIDDEN

    def _json(self, text: str) -> str:
        field, value_at = "", -1
        if found := _SECRET_PART.search(text):
            text = text[: found.end()] + HIDDEN

        def shown(token: re.Match[str]) -> str:
            nonlocal field, value_at
            inner, name = token["text"], field if not text[value_at : token.start()].strip() else ""
            field = ""
            if inner is None:
                return token[0] if token[0] in ("null", "true", "false") else self._value(name, token[0])
            if token["key"]:
                field, value_at = inner.lower(), token.end()
                return token[0] if _KEY.fullmatch(inner) and not name else f'"{HIDDEN}":'
            if not token["closed"]:
                return '"' + HIDDEN
            return '"' + self._value(name, inner.replace("\\/", "/").replace("\\\\", "\\")) + '"'

        return _TOKEN.sub(shown, text)

    def _row(self, text: str, table: Table) -> str | None:
        with suppress(ValueError):
            if len(cells := table.cells(text)) == len(table.names):
                fields = {position: field for field, found in reversed(table.columns.items()) for position in found}
                return table.separator.join(self._value(fields.get(at, ""), cell) for at, cell in enumerate(cells))
        return None

    def _unknown_cell(self, cell: str) -> str:
        cell = cell.strip(' "')
        if not cell or (len(cell) > 9 and _TIME_OR_ADDRESS.fullmatch(cell)):
            return cell
        return self._page(cell) if cell.startswith(("http://", "https://")) else HIDDEN


def _own_tags(record: bytes, table: Table | None) -> list[str]:
    text = record.decode(errors="replace")
    lists = _TAGS.findall(text)
    if table and "tags" in table.columns:
        with suppress(ValueError):
            lists += table.cells(text)[table.columns["tags"][0] :][:1]
    return re.findall(r"\w[\w -]*", ",".join(lists)[:_LOOKED_AT])


def _clipped(text: str) -> str:
    return text.encode()[:EXCERPT_BYTES].decode(errors="ignore")

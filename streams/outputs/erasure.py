"""Taking erased users out of output records that were already written, in any alert format.

A record about such a user is dropped. Any other loses the candidates and the evidence that name them, and a campaign
their place among its accounts. A rejected record loses its excerpt, and an audit record its `user`.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from html import unescape
from typing import Any
from urllib.parse import unquote

from msgspec import DecodeError, json

from clickprint.models.ids import owner_key

STREAMS_IN_ORDER = "identifications", "interests", "audit", "alerts", "rejected"
"""Clean them in this order: a chat message names others only in prose, so it needs the names found before it."""

_IN_PROSE = "an erased user"
_USER_FIELD = re.compile(rb'"user":("[^"\\]*+(?:\\.[^"\\]*+)*+")')
_CHAT_FIELD = re.compile(rb'"User: ([^"\\]*+(?:\\.[^"\\]*+)*+)"')
_CHAT_ACCOUNT = "Account: "
_WORD, _FIELD = re.compile(r'[^\s",;=|]+'), re.compile(r'[^",;=|\t]+')


class Eraser:
    """For the users with these keys. An erasure carries no name, so names are recognised by their keys."""

    def __init__(self, keys: Collection[str]) -> None:
        self._keys, self._names = frozenset(keys), set[str]()
        self._is_erased = lru_cache(1 << 16)(self._look_up)
        self._is_spelling = lru_cache(1 << 16)(self._look_up_spelling)

    def clean(self, stream: str, lines: list[bytes]) -> list[bytes]:
        """The lines of JSON that are left of some in a stream. Those that name nobody erased stay as they are."""
        if stream in ("alerts", "rejected"):
            return [cleaned for line in lines if (cleaned := self._clean_line(stream, line))]
        found = {raw for raw in set(_USER_FIELD.findall(b"".join(lines))) if self._is_erased(_text(raw))}
        if not found:
            return lines
        cleaned_lines = (
            line if found.isdisjoint(_USER_FIELD.findall(line)) else self._clean_line(stream, line) for line in lines
        )
        return [line for line in cleaned_lines if line]

    def _clean_line(self, stream: str, line: bytes) -> bytes | None:
        try:
            record = json.decode(line, type=dict[str, Any])
        except DecodeError:
            return None  # A crash cut it short, and it is written again.
        if stream == "rejected":
            cleaned = record | {"input": ""} if self._quotes_a_user(record.get("input", "")) else record
        elif stream == "audit":
            cleaned = {field: value for field, value in record.items() if field != "user"}
        elif self._is_erased(_subject(record, line)):
            return None
        else:
            for raw in _USER_FIELD.findall(line):
                self._is_erased(_text(raw))
            cleaned = self._without_accounts(record)
            named = [name for name in self._names if json.encode(name)[1:-1] in line]
            cleaned = _without(cleaned, named) if named else cleaned
            if record.get("verdict") == "identified" and record["candidates"][0]["user"] in named:
                cleaned["verdict"] = "unknown"  # Or it would seem to name the next candidate.
        return line if cleaned == record else json.encode(cleaned) + b"\n" * line.endswith(b"\n")

    def _without_accounts(self, value: Any, field: str = "") -> Any:
        """A part of an alert without the erased users in the lists of a campaign's accounts."""
        if isinstance(value, dict):
            return {name: self._without_accounts(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [self._without_accounts(item) for item in value if not self._is_erased(_account(field, item))]
        return value

    def _quotes_a_user(self, excerpt: str) -> bool:
        return any(map(self._is_spelling, _WORD.findall(excerpt) + _FIELD.findall(excerpt)))

    def _look_up(self, name: str | None) -> bool:
        if name is None or owner_key(name) not in self._keys:
            return False
        self._names.add(name)
        return True

    def _look_up_spelling(self, text: str) -> bool:
        """An excerpt has a name as the log spelled it: escaped, in another case, or with its domain."""
        name = unquote(text.strip()).replace("\\\\", "\\")
        folded = name.lower()
        return any(map(self._look_up, {text, name, folded, folded.rpartition("\\")[2].partition("@")[0]}))


def _text(raw: bytes) -> str | None:
    try:
        return json.decode(raw, type=str)
    except ValueError:
        return None


def _subject(record: dict[str, Any], line: bytes) -> str | None:
    """The user whom a record is about."""
    if "blocks" in record and (field := _CHAT_FIELD.search(line)):
        return unescape(_text(b'"%b"' % field[1]) or "")
    user = (record.get("unmapped") or record.get("clickprint") or record).get("user")
    return user if isinstance(user, str) else None


def _account(field: str, item: Any) -> str | None:
    """The user whom an item names, if it is in a list of accounts."""
    if field in ("accounts", "user"):
        return item if isinstance(item, str) else None
    if field == "fields" and item["text"].startswith(_CHAT_ACCOUNT):
        return unescape(str(item["text"]).removeprefix(_CHAT_ACCOUNT))
    return item["name"] if field == "resources" else None


def _without(value: Any, names: list[str]) -> Any:
    if isinstance(value, dict):
        return {field: _without(part, names) for field, part in value.items()}
    if isinstance(value, list):
        return [_without(item, names) for item in value if not _is_about(item, names)]
    if isinstance(value, str) and " " in value:
        return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", _IN_PROSE, value)
    return value


def _is_about(item: Any, names: list[str]) -> bool:
    """Whether it is a candidate or a piece of evidence that names one of them."""
    return isinstance(item, dict) and any(one in names for one in (item.get("user"), *item.get("values", ())))

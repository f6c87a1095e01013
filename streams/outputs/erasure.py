"""Removes erased users from output records that were already written.

A record about such a user is dropped. Any other loses the candidates and the evidence that name them, and a campaign
their place among its accounts. A rejected record loses its excerpt, and an audit record its `user`.
"""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from msgspec import DecodeError, json

from clickprint.models.ids import owner_key

_USER_FIELD = re.compile(rb'"user":("[^"\\]*+(?:\\.[^"\\]*+)*+")')
# The one clause of a summary that names another user. Elsewhere a name such as "12" is only a number or a word.
_RESEMBLED_USER = re.compile(r"(?<=[Ii]t resembles ).+(?= \(\d+%\))", re.DOTALL)
_WORD, _FIELD = re.compile(r'[^\s",;=|]+'), re.compile(r'[^",;=|\t]+')


class Eraser:
    """Removes the users with these keys. An erasure carries no name, so each name in a record is hashed to compare."""

    def __init__(self, keys: Collection[str]) -> None:
        self._keys = frozenset(keys)
        self._is_erased = lru_cache(1 << 16)(self._look_up)
        self._is_spelling = lru_cache(1 << 16)(self._look_up_spelling)

    def clean(self, stream: str, lines: list[bytes]) -> list[bytes]:
        """Return what is left of a stream's lines of JSON. A line that names no erased user is unchanged."""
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
        elif self._is_erased(_subject(record)):
            return None
        else:
            cleaned = self._without_erased(record)
            if record.get("verdict") == "identified" and self._is_erased(record["candidates"][0]["user"]):
                cleaned["verdict"] = "unknown"  # Or it would seem to name the next candidate.
        return line if cleaned == record else json.encode(cleaned) + b"\n" * line.endswith(b"\n")

    def _without_erased(self, value: Any, field: str = "") -> Any:
        """A copy of any part of a record, without the erased users. `field` is the name that the part has."""
        if isinstance(value, dict):
            return {name: self._without_erased(part, name) for name, part in value.items()}
        if isinstance(value, list):
            return [self._without_erased(item) for item in value if not self._is_erased(_named_user(field, item))]
        if isinstance(value, str) and (name := _RESEMBLED_USER.search(value)) and self._is_erased(name[0]):
            return f"{value[: name.start()]}an erased user{value[name.end() :]}"
        return value

    def _quotes_a_user(self, excerpt: str) -> bool:
        return any(map(self._is_spelling, _WORD.findall(excerpt) + _FIELD.findall(excerpt)))

    def _look_up(self, name: str | None) -> bool:
        return name is not None and owner_key(name) in self._keys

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


def _subject(record: dict[str, Any]) -> str | None:
    """The user whom a record is about. An alert has it among clickprint's own fields."""
    user = (record.get("unmapped") or record.get("clickprint") or record).get("user")
    return user if isinstance(user, str) else None


def _named_user(field: str, item: Any) -> Any:
    """The user whom an item of the list `field` stands for, or None."""
    match field, item:
        case "accounts" | "user", str(name):
            return name
        case ("candidates" | "sessions", {"user": name}) | ("resources", {"name": name}):
            return name
        case "evidence", {"kind": "resembles", "values": [name]}:
            return name
    return None

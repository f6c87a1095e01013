"""Taking a format's fields from JSON, or from the named values of a line."""

from collections.abc import Mapping, Sequence
from typing import Any

from clickprint.streams.inputs.formats.format import Fields

# For each key of an object: the fields that its value gives, each with the rank of that path, and the keys below it.
_Node = dict[str, tuple[list[tuple[str, int]], "_Node"]]


class FieldFinder:
    """Finds every field in one walk. A key may hold dots itself, and a number is a position in a list.

    >>> FieldFinder({"user": ["a.x", "a.b.c.0.d", "e"]}).find({"e": 2, "a": {"b.c": [{"d": 1}]}})
    {'user': 1}
    """

    def __init__(self, alternatives: Mapping[str, Sequence[str]]) -> None:
        self._root: _Node = {}
        known = {"": (list[tuple[str, int]](), self._root)}
        for field, paths in alternatives.items():
            for rank, path in enumerate(paths):
                keys = path.split(".")
                for end in range(1, len(keys) + 1):
                    entry = known.setdefault("." + ".".join(keys[:end]), ([], {}))
                    for start in range(end):
                        known[".".join(["", *keys[:start]])][1][".".join(keys[start:end])] = entry
                entry[0].append((field, rank))

    def find(self, document: Mapping[str, Any]) -> Fields:
        """The fields that have a value."""
        fields: Fields = {}
        ranks: dict[str, int] = {}
        waiting: list[tuple[Mapping[str, Any], _Node]] = [(document, self._root)]
        for values, node in waiting:
            for key, value in values.items():
                if key not in node or value is None or value == "":
                    continue
                gives, below = node[key]
                for field, rank in gives:
                    if field not in ranks or rank < ranks[field]:
                        fields[field], ranks[field] = value, rank
                if below and type(value) is dict:
                    waiting.append((value, below))
                elif below and type(value) is list:
                    waiting.append(({at: value[int(at)] for at in below if _is_position(at, value)}, below))
        return fields


def _is_position(key: str, values: list[Any]) -> bool:
    return key.isdecimal() and int(key) < len(values)

"""How the text of a flag or variable becomes a value."""

import re
from collections.abc import Iterable
from typing import Any

import click

from clickprint.models.time import DAY, HOUR, MINUTE, SECOND

_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}


def parse_duration(text: str) -> int:
    """Seconds, or numbers with the units d, h, m and s, as microseconds. Raises ValueError for any other text.

    >>> parse_duration("1h30m") == parse_duration("5400")
    True
    """
    text = text.strip().lower()
    if not re.fullmatch(r"\d{1,9}(\.\d+)?|(\d{1,9}(\.\d+)?[dhms])+", text):
        raise ValueError("it is not a duration such as 90, 45s, 30m, 12h or 7d")
    return round(sum(float(number) * _UNITS[unit or "s"] for number, unit in re.findall(r"([\d.]+)(\D?)", text)))


def show_duration(duration: int) -> str:
    """Microseconds as `parse_duration` reads them, in the largest unit that divides them."""
    unit = next((unit for unit, size in _UNITS.items() if duration and duration % size == 0), "s")
    return f"{duration / _UNITS[unit]:g}{unit}"


class Duration(click.ParamType):
    """A duration within bounds, as microseconds."""

    name = "duration"

    def __init__(self, shortest: int = 0, longest: int = 36500 * DAY) -> None:
        self.shortest, self.longest = shortest, longest

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            duration = parse_duration(value)
        except ValueError as error:
            self.fail(f"{error}.", param, ctx)
        if not self.shortest <= duration <= self.longest:
            self.fail(f"it must be from {show_duration(self.shortest)} to {show_duration(self.longest)}.", param, ctx)
        return duration


class Share(click.ParamType):
    """A fraction or a percentage, above 0 and up to a half."""

    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            share = 0
        if not 0 < share <= 0.5:
            self.fail("it must be a share above 0 and up to a half, such as 0.01 or 1%.", param, ctx)
        return share


class WebAddress(click.ParamType):
    """An HTTP or HTTPS address with no credentials, query or fragment."""

    name = "url"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not re.fullmatch(r"https?://[^\s/@?#<>|]+(/[^\s?#<>|]*)?", value):
            self.fail("it must be an address such as https://clickprint.example.com.", param, ctx)
        return str(value)


class Listed(click.types.StringParamType):
    """One of several values. A variable separates them by commas, so that a value may hold a space."""

    envvar_list_splitter = ","


def split_list(texts: Iterable[str]) -> tuple[str, ...]:
    """The values of a `Listed` setting, from each time that it was given.

    >>> split_list(["Ann Lee, bob,", "cy"])
    ('Ann Lee', 'bob', 'cy')
    """
    return tuple(part.strip() for text in texts for part in text.split(",") if part.strip())

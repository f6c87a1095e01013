"""Interests as tables in a terminal. Every cell is plain text, so a tag or a name is never markup or an escape."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from clickprint.models.interests.classes import PATTERNS

_BARS = "·▁▂▃▄▅▆▇█"
_RECENT_DAYS, _FIRST_DAYS = 28, 21
_NUMBERS = {"Tags", "Visits", "Days", "Of tags", "Of visits", "#"}


def print_user(console: Console, user: dict[str, Any], top: int) -> None:
    """The `top` most visited tags of each class, and the `top` that are due soonest."""
    if not user["tags"]:
        console.print(_plain(f"{user['user']} has no interests to show."))
        return
    console.print(
        _plain(
            f"{user['user']}: {len(user['tags']):,} tags, from {user['first_day']} to {user['last_day']}. "
            f"Active on {len(user['active_days'])} of those {user['period']} days."
        )
    )
    recent = range(max(user["period"] - _RECENT_DAYS, 0), user["period"])
    for pattern, group in groupby(user["tags"], key=lambda tag: tag["pattern"]):
        tags = list(group)
        rows = (
            (tag["tag"], len(tag["days"]), tag["visits"], tag["last_seen"], _bars(day in tag["days"] for day in recent))
            for tag in tags[:top]
        )
        title = f"{pattern}, {PATTERNS[pattern]}: {_some_of(top, len(tags))}"
        _table(console, title, ("Tag", "Days", "Visits", "Last seen", f"Last {len(recent)} days"), rows)
    due = sorted((tag for tag in user["tags"] if tag["due"]), key=lambda tag: (tag["due"], -len(tag["days"])))
    if due:
        soonest = ((tag["tag"], tag["pattern"], tag["due"], tag["last_seen"]) for tag in due[:top])
        _table(console, f"Due next: {_some_of(top, len(due))}", ("Tag", "Class", "Due", "Last seen"), soonest)


def print_population(console: Console, population: dict[str, Any], min_days: int) -> None:
    """Print what `describe_population` returned."""
    users, short = population["users"], population["short_history"]
    console.print(
        _plain(f"Users with {min_days} days of history or more: {users:,}. With less, and left out: {short:,}.")
    )
    if not users:
        console.print(_plain("There is no distribution yet. Lower --min-days, or name a user to see their tags."))
        return
    shares = (
        (
            f"{row['pattern']} {row['name']}",
            row["tags"],
            f"{row['tag_share']:.1%}",
            row["visits"],
            f"{row['visit_share']:.1%}",
        )
        for row in population["distribution"]
    )
    _table(console, "Interests by class", ("Class", "Tags", "Of tags", "Visits", "Of visits"), shares)
    clusters = [
        (
            number,
            cluster["size"],
            _bars(cluster["curve"][:_FIRST_DAYS]),
            main_classes(cluster),
            ", ".join(cluster["examples"][:3]),
        )
        for number, cluster in enumerate(population["clusters"], 1)
    ]
    if clusters:
        header = ("#", "Tags", "3 weeks from Monday", "Classes", "Examples")
        _table(console, f"Clusters of {population['clustered']:,} revisitation curves", header, clusters)


def main_classes(cluster: dict[str, Any]) -> str:
    """A cluster's two commonest classes, with their shares.

    >>> main_classes({"size": 10, "patterns": {"C5": 6, "C6": 3, "C4": 1}})
    'C5 60%, C6 30%'
    """
    return ", ".join(f"{pattern} {n / cluster['size']:.0%}" for pattern, n in list(cluster["patterns"].items())[:2])


def _table(console: Console, title: str, header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        justify: JustifyMethod = "right" if name in _NUMBERS else "left"
        table.add_column(name, justify=justify, overflow="fold", no_wrap=name not in ("Tag", "Examples"))
    for row in rows:
        table.add_row(*(_plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    console.print(Text(f"\n{title}", "bold"), table, sep="\n")


def _some_of(top: int, count: int) -> str:
    return f"{top} of {count:,} tags" if count > top else f"{count} tag{'s' * (count != 1)}"


def _bars(shares: Iterable[float]) -> str:
    return "".join(_BARS[round(share * (len(_BARS) - 1))] for share in shares)


def _plain(text: str) -> Text:
    return Text("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text))

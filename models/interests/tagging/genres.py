"""The built-in genres, and the well-known sites that have them (model-labelled)."""

from functools import cache
from importlib.resources import files

SENSITIVE_GENRES = ("health", "politics", "religion", "sex")

# A genre's position is its row in a genre × hour pattern, so the order is part of stored state.
GENRES = (
    *("search", "mail", "chat", "social", "forums", "news", "weather", "sport"),
    *("video", "music", "games", "gambling", "entertainment", "food", "travel", "maps"),
    *("shopping", "property", "cars", "finance", "jobs", "government", "education", "reference"),
    *("technology", "programming", "office", "advertising"),
    *SENSITIVE_GENRES,
)


@cache
def built_in_sites() -> dict[str, tuple[str, ...]]:
    """Each listed domain or page, with its genre as its one tag."""
    table = files("clickprint.models.interests.tagging").joinpath("genres.tsv").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {site: (genre,) for site, genre in rows}

"""Operators' tag lists: a file with a domain or URL and its tags on each line, or a folder of UT1 categories."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import dropwhile
from pathlib import Path

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.pages import to_page
from clickprint.streams.inputs.values import one_line

_Entry = tuple[str, tuple[str, ...]]

# A site, its separator and its tags. A URL may hold commas and semicolons where it is quoted or a tab follows it.
_LINE = re.compile(r'[\s,;]*+(?:"([^"]*+)"|([^\s]++)(?=\t)|([^\s,;|]*+)) *+([\t,;|]?)(.*)')
_HEADINGS = re.compile(r"(?:web ?)?(?:domain|host|url|site|page|address|name)s?(?:[ _]?name)?", re.IGNORECASE)
_UT1_FILES = ("domains", "domains.gz", "urls", "urls.gz")
_EXAMPLE = "Each line needs a domain or URL and then its tags, as in 'example.com,news,sport'."


def read_tag_lists(paths: Sequence[Path]) -> dict[str, tuple[str, ...]]:
    """Each listed page or domain, with its tags in lower case. One that is listed twice gets both sets of tags."""
    lists: dict[str, tuple[str, ...]] = {}
    merge = cache(lambda known, more: tuple(dict.fromkeys(known + more)))  # Equal sets of tags share one tuple.
    for path in paths:
        for page, tags in _read_folder(path) if path.is_dir() else _read_file(path):
            lists[page] = merge(lists[page], tags) if page in lists else tags
    return lists


def _read_file(path: Path) -> Iterator[_Entry]:
    rows = ((number, *_split(line)) for number, line in _lines(path))
    tagged = ((number, site, mark, tags) for number, site, mark, text in rows if (tags := _tags(text, mark)))
    has_domain = False
    for number, site, _, tags in dropwhile(lambda row: _is_heading(row[1], row[2]), tagged):
        try:
            page = _page(site)
        except ValueError:
            raise ClickprintError(f"Line {number} of the tag list {path} has no valid site. {_EXAMPLE}") from None
        has_domain = has_domain or "." in page
        yield page, tags
    if not has_domain:
        raise ClickprintError(f"The tag list {path} gives tags to no domain. {_EXAMPLE}")


def _read_folder(folder: Path) -> Iterator[_Entry]:
    """Each category is a folder. Links are other names for the same categories."""
    files = sorted(file for name in _UT1_FILES for file in folder.glob(f"*/{name}") if not file.parent.is_symlink())
    if not files:
        raise ClickprintError(f"{folder} is not a UT1 folder: no folder directly in it has a 'domains' or 'urls' file.")
    for file in files:
        tags = (file.parent.name.lower(),)
        for _, line in _lines(file):
            # Without its query, one video's URL would stand for every video on its site.
            if "?" not in line:
                with suppress(ValueError):  # The published lists have a few malformed lines.
                    yield _page(line.strip()), tags


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, but for empty ones and comments."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.lstrip()[:1] not in "#")
    except UnicodeDecodeError:
        raise ClickprintError(f"The tag list {path} is not UTF-8 text. Save it as UTF-8, or as gzip in .gz.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ClickprintError(f"Cannot read the tag list {path}: {cause}.") from None


def _split(line: str) -> tuple[str, str, str]:
    quoted, before_tab, plain, separator, text = _LINE.match(line).groups()  # type: ignore[union-attr]  # Any text fits.
    return quoted or before_tab or plain or "", separator, text


def _is_heading(site: str, separator: str) -> bool:
    """Above the first entry: a title or the columns' names. A host with no dot counts only before a separator."""
    return "." not in site.strip(".") and (not separator or not site or " " in site or bool(_HEADINGS.fullmatch(site)))


@lru_cache(1 << 12)
def _tags(text: str, separator: str) -> tuple[str, ...]:
    """Spaces separate tags only on a line that has no other separator."""
    text = text.partition(" # ")[0].lower()
    parts = re.split(r"[\t,;|]", text) if separator or re.search(r"[\t,;|]", text) else text.split()
    return tuple(dict.fromkeys(filter(None, (one_line(part).strip(" \"'[]") for part in parts))))


def _page(site: str) -> str:
    """An entry covers its subdomains and subpages anyway, so wildcards for them are dropped."""
    return to_page(site.lstrip("*.").removesuffix("/*"))

"""Which part of a page's path names a section of its site, such as `/sport`, `/c512` or `/en/category/shoes`."""

import re
from functools import lru_cache

_LANGUAGE = r"ar|cs|da|de|el|en|es|fi|fr|he|hu|ja|ko|nb|nl|pl|pt|ro|ru|sv|tr|uk|vi|zh"
_LOCALE = rf"(?:{_LANGUAGE}|it|no|id)[-_][a-z]{{2}}|{_LANGUAGE}"
_INDEX = r"categor(?:y|ies)|sections?|collections?|departments?"
_SECTION = re.compile(
    rf"""(?:(?:{_LOCALE})/)?+ (?:(?:{_INDEX})/)?+  # Parts that only lead to a section.
    ([^\W_]++(?:[-_+][^\W_]++){{0,2}}+) (?=/|$)    # Up to three words. More is a title, and a dot is a file or a name.
    """,
    re.VERBOSE,
)
# Where people and their own affairs are kept, a member's number, and a language's front page.
_NO_SECTION = re.compile(
    r"(?:my[-_]?)?(?:accounts?|profiles?|inbox|messages)|me|my|people|(?:u|users?|members?)[-_]?\d*|.*\d{5}.*|"
    + _LOCALE
)


def section_of(page: str) -> str | None:
    """The page up to the end of its section, without `www.`. None if it has no section, or a personal one.

    >>> section_of("www.news.example/sport/*/live"), section_of("shop.example/en-gb/category/shoes/*")
    ('news.example/sport', 'shop.example/en-gb/category/shoes')
    >>> [section_of("a.example" + path) for path in ("", "/*/edit", "/~ann", "/users/ann", "/index.php")]
    [None, None, None, None, None]
    """
    host, _, path = page.partition("/")
    found = _SECTION.match(path)
    if found is None or _NO_SECTION.fullmatch(found[1]):
        return None
    return f"{host.removeprefix('www.')}/{found[0]}"


@lru_cache(1 << 14)
def bare_name(name: str) -> str:
    """A user's name or a section's last part, spelled so that a user's own section can be recognised.

    >>> bare_name("Ann.Lee@example.org"), bare_name("CORP\\\\annlee"), bare_name("wiki.example/ann-lee")
    ('annlee', 'annlee', 'annlee')
    """
    return "".join(filter(str.isalnum, re.split(r"[/\\]", name)[-1].partition("@")[0].lower()))

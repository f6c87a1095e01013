"""From a URL to a page: its host and first path sections, with nothing personal or secret left in it."""

import re
from ipaddress import IPv6Address
from unicodedata import normalize
from urllib.parse import unquote

from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.memo import BoundedCache

SECTIONS = 4
_SECTION_CHARS = 80

_Walk = tuple[str, int, bool]  # The page so far, how many sections it has room for, and whether a secret is next.

_SCHEME = re.compile(r"^(?:[A-Za-z][A-Za-z0-9+.-]*+:)?//")
_AUTHORITY = re.compile(r"(?:.*@)?+(?:\[([^\]]+)\]|([^:]+))(?::\d{0,5})?", re.DOTALL)
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")

# A section that is a host name, as a proxy or a directory of sites has them, and not a file name.
_HOST_SECTION = re.compile(
    r"(?:[a-z0-9_*-]{1,63}+\.)++(?!(?:s?html?|php|aspx?|jsp|cgi|json|xml|txt|csv|pdf|docx?|xlsx?|pptx?|zip|gz|ics|"
    r"exe|png|jpe?g|gif|svg|webp|css|js)$)[a-z]{2,12}"
)
_PLAIN_ID = re.compile(r"\d++|[0-9a-f]{8}-[0-9a-f-]{15}[0-9a-f]{12}|[0-9a-f]{16,}")  # Not worth caching.
_YEAR = re.compile(r"(?<=[a-z][_-])(?:19|20)\d\d(?![^\W_])")
_RANDOM = r"[a-z0-9]{25}|[0-9a-f]{12}|(?=[a-z0-9]{12})[a-z0-9]*?[b-df-hj-np-tv-xz]{7}"
_RANDOM_LABEL = re.compile(rf"{_RANDOM}|(?:\d++[a-z_-]++){{4}}|\d{{7}}")
_ID = re.compile(
    rf"""^[\W\d_]*$                          # no letter
    | ^(?:\D*+\d){{3}}                       # three digits
    | [^\w\x80-\U0010ffff.~+,()'!-]          # the punctuation of an address, a parameter or markup
    | (?=[a-z0-9]{{6}})[a-z]*+\d++[a-z]++\d  # letters and digits in turn
    | (?=[a-z0-9]{{10}})[a-z]++\d++[a-z]     # a digit inside a long word
    | (?=[0-9a-f]{{8}})[a-f]*+\d             # hexadecimal
    | (?=[a-z0-9]{{18}})[a-z0-9]*?[b-df-hj-np-tv-xz]{{6}}
    | {_RANDOM}""",
    re.VERBOSE,
)
_CASE_CHANGE = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]")
_HUMP = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_SAYABLE = re.compile(r"(?=.{3})(?=.*[aeiouy])(?!.*[^aeiouy]{4})[A-Z]?[a-z]+|[Bb]y|Id|In|[Mm]y|Of|To|Up")
# What follows one of these is a secret, however much it looks like a word.
_BEFORE_SECRET = re.compile(
    r"(?:^|[_-])(?:tokens?|(?:api-?)?keys?|secrets?|passwords?|passwd|reset|invites?|invitations?|verify|confirm|"
    r"activate|unsubscribe|magic(?:-?link)?|otp|sessions?|(?:web)?hooks?)$"
)


def to_page(url: str, site: str = "") -> str:
    """A page is its own page. A URL that is only a path is on `site`. One with no host raises a ValueError.

    >>> to_page("https://ann:pw@News.Example.com.:8443/Sport/2026/live;jsessionid=1?q=x#top")
    'news.example.com/sport/*/live'
    >>> to_page("bücher.example/reset/opensesame"), to_page("/cart/ann@example.org", "shop.example")
    ('xn--bcher-kva.example/reset/*', 'shop.example/cart/*')
    """
    url = url.strip().partition("#")[0].partition("?")[0]
    if url[:1] == "/" != url[1:2]:
        url = site + url
    # Where ids make every URL distinct, the folder that holds them is still known.
    folder, _, last = url.rstrip("/").rpartition("/")
    if not folder or folder[-1] in "/:":
        return _walk(url)[0]
    return _step(_folders[folder], last)[0]


def _walk(url: str) -> _Walk:
    authority, *parts = _SCHEME.sub("", url, 1).split("/")
    walk = _hosts[authority], SECTIONS, False
    for part in parts:
        walk = _step(walk, part)
        if not walk[1]:
            break
    return walk


def _step(walk: _Walk, part: str) -> _Walk:
    page, room, secret = walk
    if not (room and part):
        return walk
    section, before_secret = _ID_SECTION if _PLAIN_ID.fullmatch(part) else _sections[part]
    return (page + ("/*" if secret and not before_secret else section), room - 1, before_secret) if section else walk


def _host(authority: str) -> str:
    try:
        if found := _AUTHORITY.fullmatch(authority):
            address, name = found.groups()
        else:
            address, name = authority, None
        if address is not None:
            return f"[{IPv6Address(address.partition('%')[0]).compressed}]"
        name = unquote(name or "")[:255]  # If that cuts it, it is too long.
        host = (name.lower() if name.isascii() else _punycode(name)).removesuffix(".")
        if len(host) <= 253 and _HOST.fullmatch(host) and host.strip("-_"):
            return host
    except ValueError:
        pass
    raise InvalidRecord("bad_url", "The URL has no valid host name or address.")


def _punycode(name: str) -> str:
    """Label by label, since IDNA itself forbids the underscores and symbols that real hosts have."""
    import idna

    labels = idna.uts46_remap(name, std3_rules=False).split(".")
    return ".".join(label if label.isascii() else "xn--" + label[:64].encode("punycode").decode() for label in labels)


def _section(part: str) -> tuple[str, bool]:
    """The section with its slash, and whether a secret is likely to follow it."""
    part = unquote(part.partition(";")[0], errors="surrogateescape")
    if part in ("", ".", ".."):
        return "", False
    word = normalize("NFC", part.lower()).replace(" ", "-")
    if len(word) > 253 or not word.isprintable() or _mixes_case(part):
        return _ID_SECTION
    if _HOST_SECTION.fullmatch(word):
        return "/" + ".".join("*" if _RANDOM_LABEL.search(label) else label for label in word.split(".")), False
    if len(word) > _SECTION_CHARS or _ID.search(_YEAR.sub("", word, 1)):
        return _ID_SECTION
    return "/" + word, bool(_BEFORE_SECRET.search(word))


def _mixes_case(part: str) -> bool:
    """True of base 64, and not of camelCase."""
    if part.islower() or not _CASE_CHANGE.search(part):
        return False
    humps = _HUMP.findall(part)
    odd = sum(not _SAYABLE.fullmatch(hump) for hump in humps)
    return odd >= 2 and odd * 3 >= len(humps)


_ID_SECTION = "/*", False
_hosts = BoundedCache(_host)
_folders = BoundedCache(_walk)
_sections = BoundedCache(_section)

"""From a URL to a page: its host and first path sections, with nothing personal or secret left in it."""

import re
from ipaddress import IPv6Address
from unicodedata import normalize
from urllib.parse import unquote

from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.items import announces_secret, may_be_id
from clickprint.streams.inputs.limits import InvalidRecord

SECTIONS = 4
_SECTION_CHARS = 80

_ITEM_SECTIONS = 16
_NEXT, _REST = "next", "rest"  # Which of the sections that follow are hidden.

# A URL up to some section: its page, its depth, what is hidden next, the URL with its ids ("" if it carries a secret),
# and whether that says more than the page. It is a plain tuple, since one is made for every distinct URL.
PathState = tuple[str, int, str, str, bool]

_SCHEME = re.compile(r"^(?:[A-Za-z][A-Za-z0-9+.-]*+:)?//")
_PATH_START = re.compile(r"[/?#]")
_AUTHORITY = re.compile(r"(?:.*@)?+(?:\[([^\]]+)\]|([^:]+))(?::\d{0,5})?", re.DOTALL)
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")

# A section that is a host name, as a proxy or a directory of sites has them, and not a file name.
_HOST_SECTION = re.compile(
    r"(?:[a-z0-9_*-]{1,63}+\.)++(?!(?:s?html?|php|aspx?|jsp|cgi|json|xml|txt|csv|pdf|docx?|xlsx?|pptx?|zip|gz|ics|"
    r"exe|png|jpe?g|gif|svg|webp|css|js)$)[a-z]{2,12}"
)
# The commonest ids, which are kept out of the cache of sections.
_PLAIN_ID = re.compile(r"\d++|[a-z]{1,2}\d{3,}+|[0-9a-f]{8}-[0-9a-f-]{15}[0-9a-f]{12}|[0-9a-f]{16,}")
# A first section like c512 or cs101, with more path after it, is a part of the site. So few digits single nobody out,
# unless the letters say that they number people or their affairs.
_NUMBERED_SECTION = re.compile(
    r"(?!(?:u|e|id|uid|usr|user|emp|acct?|cust|mem|pat|ord|inv|ref|tel|room)[\d_-])[a-z]{1,4}[_-]?\d{3}"
    r"|(?:c|f|cat|category|section|channel|forum|board|course|dept)[_-]?\d{3,4}"
)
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
_BEFORE_SEARCH = re.compile(
    r"(?:(?<!re)search(?:es|[_-]?results?)?|^(?:q|query|find|recherche|suche|buscar?|cerca|zoeken))(?:\.[a-z]{2,4})?$"
)


def to_page(url: str, site: str = "") -> str:
    """The page of a URL, or of a page itself. A path alone is on `site`. Raises InvalidRecord if there is no host.

    >>> to_page("https://ann:pw@News.Example.com.:8443/Sport/2026/live;jsessionid=1?q=x#top")
    'news.example.com/sport/*/live'
    >>> to_page("bücher.example/reset/opensesame"), to_page("/cart/ann@example.org", "shop.example")
    ('xn--bcher-kva.example/reset/*', 'shop.example/cart/*')
    """
    url = without_fragment(url).partition("?")[0].strip()
    return read_path(site + url if url[:1] == "/" != url[1:2] else url)[0]


def host_of(url: str) -> str:
    """The host of a URL as its page has it, or "" if it has none.

    >>> host_of("https://Shop.example:8443?a=/b"), host_of("/cart")
    ('shop.example', '')
    """
    try:
        return _hosts[_PATH_START.split(_SCHEME.sub("", url.strip(), 1), 1)[0]]
    except InvalidRecord:
        return ""


def without_fragment(url: str) -> str:
    """A single-page app's route becomes part of the path. Any other fragment is dropped.

    >>> without_fragment("a.example/app/?v=2#!/orders/7?id=1"), without_fragment("a.example/b#top")
    ('a.example/app/orders/7?v=2&id=1', 'a.example/b')
    """
    url, _, fragment = url.partition("#")
    if not fragment.startswith(("/", "!/")):
        return url
    path, _, query = url.partition("?")
    route, _, route_query = fragment.lstrip("!").partition("#")[0].partition("?")
    return f"{path.rstrip('/')}{route}?{query}&{route_query}"


def read_path(url: str) -> PathState:
    """The state at the end of a URL that has no query or fragment. Raises InvalidRecord if it has no host."""
    authority, *parts = _SCHEME.sub("", url, 1).split("/")
    host = _hosts[authority]
    state: PathState = host, 0, "", host, False
    for part in parts:
        state = add_section(state, part)
        if state[1] == _ITEM_SECTIONS:
            break
    return state


def add_section(state: PathState, part: str) -> PathState:
    """The state after one more section of the path."""
    page, depth, hiding, full, has_id = state
    shown, kept, hides = ("/*", "/" + part, "") if _PLAIN_ID.fullmatch(part) else _sections[part]
    if not shown or depth == _ITEM_SECTIONS:
        return state
    if depth == 1 and has_id and _NUMBERED_SECTION.fullmatch(first := full.partition("/")[2]):
        page, has_id = page[:-1] + first, False
    if depth >= SECTIONS:
        shown = ""
    elif hiding == _REST or (hiding and not hides):
        shown = "/*"
    has_id = has_id or kept not in (shown, "/*")
    return page + shown, depth + 1, _REST if hiding == _REST else hides, full and kept and full + kept, has_id


def _host(authority: str) -> str:
    try:
        if found := _AUTHORITY.fullmatch(authority):
            address, name = found.groups()
        else:
            address, name = authority, None
        if address is not None:
            parsed = IPv6Address(address.partition("%")[0])
            return str(parsed.ipv4_mapped or f"[{parsed}]")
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


def _section(part: str) -> tuple[str, str, str]:
    """A section as the page shows it and as the item keeps it, each with its slash, and what it hides after it.

    Nothing is kept of a section that announces a secret, and then its URL has no item.
    """
    part = unquote(part.partition(";")[0], errors="surrogateescape")
    if part in ("", ".", ".."):
        return "", "", ""
    word = normalize("NFC", part.lower()).replace(" ", "-")
    if len(word) > 253 or not word.isprintable():
        return "/*", "/*", ""
    hides = _REST if _BEFORE_SEARCH.search(word) else ""
    if _mixes_case(part):
        shown, hides = "*", ""
    elif _HOST_SECTION.fullmatch(word):
        shown = ".".join("*" if _RANDOM_LABEL.search(label) else label for label in word.split("."))
        return "/" + shown, "/" + word, ""
    elif len(word) > _SECTION_CHARS or _ID.search(_YEAR.sub("", word, 1)):
        shown = "*"
    else:
        shown, hides = word, hides or (_NEXT if _BEFORE_SECRET.search(word) else "")
    if hides or announces_secret(part):
        return "/" + shown, "", hides
    return "/" + shown, "/" + word if may_be_id(word) else "/*", ""


def _mixes_case(part: str) -> bool:
    """True of base 64, and not of camelCase."""
    if part.islower() or not _CASE_CHANGE.search(part):
        return False
    humps = _HUMP.findall(part)
    odd = sum(not _SAYABLE.fullmatch(hump) for hump in humps)
    return odd >= 2 and odd * 3 >= len(humps)


_hosts = BoundedCache(_host)
_sections = BoundedCache(_section)

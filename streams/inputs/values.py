"""The checks and the operator's rules for each value of an event, whatever its format."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from unicodedata import normalize

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.addresses import normal_address
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.events import Name
from clickprint.streams.inputs.limits import IP_CHARS, NAME_CHARS, TAG_CHARS, TAGS, URL_CHARS, InvalidRecord, too_long
from clickprint.streams.inputs.locator import Location, Locator
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.pages import to_page, without_fragment

IGNORED = ""  # In place of a user: skip the event.

_ABSENT = frozenset({"", "-", "null", "NULL", "None", "undefined", "\\N"})
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TAG_SEPARATOR = re.compile(r"[,;|]")
_SAVED_NUMBER = re.compile(r"(\d+)\.0|\d\.\d+[Ee]\+\d+")  # What pandas and spreadsheets make of numeric ids.
_WIKI_ARTICLE = re.compile(r"/wiki/[^/]+(?<!\.min)\.js$")
_ACCOUNT = re.compile(r"(?:([^\\]+)\\+)?([^@\\]+)(?:@([^@\\]+))?")

# No such ending is a top-level domain. Of scripts, pages are often named alike, as in /wiki/Node.js.
_ASSETS = "css png jpg jpeg gif svg ico webp avif bmp woff woff2 ttf otf eot min.js js.map css.map"
_PLAIN_ASSETS = tuple("." + ending for ending in _ASSETS.split())
_REQUESTED_ASSETS = (*_PLAIN_ASSETS, ".js", ".mjs", ".wasm", ".swf", ".webmanifest", ".m4s", ".crl")


class Values:
    """`pages`, `users`, `clients` and `addresses` are caches that raise InvalidRecord for a bad value.

    `pages` takes a URL with no query, and gives None for one that is skipped. For any other URL, call `with_query`.
    """

    def __init__(self, options: InputOptions, requests: bool) -> None:
        self._assets = _REQUESTED_ASSETS if requests else _PLAIN_ASSETS
        self._locator = Locator(_option_host("--site", options.site), options.item_key)
        hosts = [host.lower() if "*" in host else _option_host("--ignore-hosts", host) for host in options.ignore_hosts]
        self._ignores_host = _matcher([*hosts, *("*." + host for host in hosts)])
        self._options = options
        ignored = (normal_address(folded(_tidy(user), options)) for user in options.ignore_users)
        self._ignores_user = _matcher(map(str.lower, ignored))
        self.pages = BoundedCache(self._page, 1 << 16)
        self.users = BoundedCache(self._user, 1 << 17)
        self.clients = BoundedCache(_client, 1 << 17)
        self.addresses = BoundedCache(_address, 1 << 17)
        self._tags = BoundedCache(_tag)

    def tags(self, given: tuple[str | int, ...] | str) -> tuple[str, ...]:
        """The first ten. In text they are separated by `,`, `;` or `|`, or written as a list."""
        if isinstance(given, str):
            given = tuple(tag.strip(" '\"") for tag in _TAG_SEPARATOR.split(given.strip().strip("[]{}")))
        return tuple(dict.fromkeys(filter(None, map(self._tags.__getitem__, given))))[:TAGS]

    def with_query(self, url: str) -> Location | None:
        """Queries are seldom repeated, so only the rest of the URL is cached."""
        if len(url) > URL_CHARS:
            raise too_long("URL", URL_CHARS)
        path, _, query = (without_fragment(url) if "#" in url else url).partition("?")
        location = self.pages[path]
        return self._locator.with_query(location, query) if location and query else location

    def _page(self, url: str | None) -> Location | None:
        if url is None or url.strip() in _ABSENT:
            raise InvalidRecord("no_url", "The record has no URL or host: name its field with --field-map url=FIELD.")
        if "#" in url or len(url) > URL_CHARS:
            return self.with_query(url)
        location = self._locator.locate(url)
        if "/" in location[0] and url.partition(";")[0].rstrip().lower().endswith(self._assets):  # noqa: SIM102
            if not _WIKI_ARTICLE.search(url):
                return None
        return None if self._ignores_host and self._ignores_host(location[0].partition("/")[0]) else location

    def _user(self, given: Name) -> str | None:
        user = name(given)
        if user is None:
            return None
        user = normal_address(folded(user, self._options))
        return IGNORED if self._ignores_user and self._ignores_user(user.lower()) else user


def folded(user: str, options: InputOptions) -> str:
    r"""A user's name as --fold-users and --fold-domains have it.

    >>> [folded(user, InputOptions(fold_domains=("corp",))) for user in (r"CORP\U18", "Ann@a.example")]
    ['u18', 'ann@a.example']
    """
    if not (options.fold_users or options.fold_domains):
        return user
    user = user.lower()
    if found := _ACCOUNT.fullmatch(user):
        before, account, after = found.groups()
        drops_domain = not options.fold_domains or (before or after) in map(str.lower, options.fold_domains)
        if drops_domain and account.strip() not in _ABSENT:
            return account.strip()
    return user


def name(given: Name) -> str | None:
    """A user, a client or an id as text, or None if it stands for none. Raises InvalidRecord for a bad one.

    >>> name(17), name("17.0"), name(" Zoe\u0308 "), name("-")
    ('17', '17', 'Zoë', None)
    """
    if not isinstance(given, str):
        if given is None:
            return None
        if isinstance(given, float) and not (given.is_integer() and abs(given) < 2**53):
            raise _rounded()
        given = str(int(given))
    if len(given) > NAME_CHARS:
        raise too_long("user, client or id", NAME_CHARS)
    if given.isascii() and given.isprintable():
        given = given.strip()
    elif _CONTROL.search(given := _tidy(given)):
        raise InvalidRecord("bad_identity", "A user, client or id holds a control character, such as a line break.")
    if "." in given and (number := _SAVED_NUMBER.fullmatch(given)):
        if not number[1]:
            raise _rounded()
        return number[1]
    return None if given in _ABSENT else given


def _client(given: Name) -> str | None:
    client = name(given)
    return client and normal_address(client)


def _address(given: str) -> str | None:
    address = given[:IP_CHARS].strip()
    return None if address in _ABSENT else normal_address(address)


def _rounded() -> InvalidRecord:
    return InvalidRecord("bad_identity", "A user, client or id is a fraction or a rounded number: save it as text.")


def one_line(text: str) -> str:
    r"""Text with normalised accents, single spaces and no control characters.

    >>> one_line(" Science\tfiction\0")
    'Science fiction'
    """
    return " ".join(_CONTROL.sub(" ", _tidy(text)).split())


def _tag(given: str | int) -> str:
    tag = one_line(str(given))
    if len(tag) > TAG_CHARS:
        raise too_long("tag", TAG_CHARS)
    return "" if tag in _ABSENT else tag


def _tidy(text: str) -> str:
    return normalize("NFC", text).replace("\xa0", " ").rstrip("\0").strip()


def _option_host(flag: str, given: str) -> str:
    try:
        host, _, path = to_page(given.lstrip(".")).partition("/")
    except InvalidRecord:
        host = path = ""
    if path or not host:
        raise ClickprintError(f"{flag} takes a host name with no path, such as example.com.")
    return host


def _matcher(patterns: Iterable[str]) -> Callable[[str], object] | None:
    """Whether a text matches any of the patterns, in which `*` stands for anything."""
    expression = "|".join(translate(pattern.replace("[", "[[]")) for pattern in patterns)
    return re.compile(expression).match if expression else None

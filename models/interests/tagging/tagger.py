"""The virtual folksonomy: which tags a page has, and which tags and sites an output may name."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from xxhash import xxh32_intdigest

from clickprint.models.interests.tagging.domains import registered_domain
from clickprint.models.interests.tagging.genres import GENRES, built_in_sites
from clickprint.models.interests.tagging.main_sites import Site
from clickprint.models.interests.tagging.sections import section_of
from clickprint.models.interests.tagging.sensitive import sounds_sensitive
from clickprint.models.records import TAGS_PER_PAGE

_CACHED = 1 << 15


class _Directory:
    """Domains and pages with their tags."""

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self._entries = entries
        self._hosts_with_pages = {entry.partition("/")[0] for entry in entries if "/" in entry}

    def matches(self, page: str) -> list[Sequence[str]]:
        """The tags of each entry that covers a page: page prefixes first, then the host, then its parents."""
        if not self._entries:
            return []
        domain, _, path = page.partition("/")
        prefixes, domains = [], []
        while domain:
            domains.append(domain)
            prefix = path if domain in self._hosts_with_pages else ""
            while prefix:
                prefixes.append(f"{domain}/{prefix}")
                prefix = prefix.rpartition("/")[0]
            domain = domain.partition(".")[2]
        return list(filter(None, map(self._entries.get, prefixes + domains)))


class Tagger:
    """`lists` maps the operator's domains and pages to their tags.

    >>> tagger = Tagger({"example.com": ["work"], "example.com/clinic": ["health"]})
    >>> tagger.tags("www.example.com/about"), tagger.tags("www.google.com"), tagger.tags("a.example.org")
    (('work',), ('search',), ('example.org',))
    >>> tagger.may_name_site("example.com/about"), tagger.may_name_site("example.com/clinic/hours")
    (True, False)
    >>> tagger.section("example.org/sport/live"), tagger.section("example.com/about")
    ('example.org/sport', None)
    """

    def __init__(self, lists: Mapping[str, Sequence[str]] = {}, name_sensitive: bool = False) -> None:
        self._listed = _Directory(lists)
        self._built_in = _Directory(built_in_sites())
        self._name_sensitive = name_sensitive
        self._telling = _telling_tags(lists)
        self._tags = lru_cache(_CACHED)(self._look_up)
        self.genres = lru_cache(_CACHED)(self._genres)
        self.site = lru_cache(_CACHED)(self._site)
        self.section = lru_cache(_CACHED)(self._section)
        self._sensitive = lru_cache(_CACHED)(self._is_sensitive)

    def tags(self, page: str, own: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The event's own tags, else the lists', else the built-in genres, else the registered domain."""
        return _first_distinct(own) if own else self._tags(page)

    def _genres(self, page: str) -> tuple[str, ...]:
        """A page's built-in genres, if it has any, whatever its tags are."""
        return tuple(found[0]) if (found := self._built_in.matches(page)) else ()

    def may_name_tag(self, tag: str) -> bool:
        """A tag may be a site's domain, so it is judged as a site is."""
        return self._name_sensitive or not self._sensitive(tag)

    def may_name_site(self, page_or_host: str, tags: Iterable[str] = ()) -> bool:
        """Pass the `tags` that the page was seen with, since an event's own can make its site sensitive."""
        return self.may_name_tag(page_or_host) and all(map(self.may_name_tag, tags))

    def _look_up(self, page: str) -> tuple[str, ...]:
        if listed := self._listed.matches(page):
            return _first_distinct(tuple(listed[0]))
        return self.genres(page) or (registered_domain(page.partition("/")[0]),)

    def _site(self, page: str) -> Site:
        """The site that a page counts for."""
        return Site(xxh32_intdigest(registered_domain(page.partition("/")[0]).encode()), bool(self.genres(page)))

    def _section(self, page: str) -> str | None:
        """A page's tag on a main site. None if it is listed, or if a neutral name would stand for a sensitive page."""
        section = section_of(page)
        if section is None or self._listed.matches(page):
            return None
        return None if self._sensitive(page) and not self._sensitive(section) else section

    def _is_sensitive(self, name: str) -> bool:
        """Every entry that covers a name counts, so that a more specific one cannot expose a sensitive site.

        So does a host in its path, as a web archive or a redirector has them.
        """
        name = name.lower()
        parts = name.split("/")
        sites = [name, *(part for part in parts[1:] if "." in part)]
        entries = (tags for site in sites for known in (self._listed, self._built_in) for tags in known.matches(site))
        return not self._telling.isdisjoint([name, *parts]) or any(map(sounds_sensitive, chain([name], *entries)))


def _telling_tags(lists: Mapping[str, Sequence[str]]) -> set[str]:
    """Tags that are listed only beside a sensitive one, as "insulin" may be beside "health", and so give it away."""
    beside, apart = set[str](), set(GENRES)
    for tags in set(map(tuple, lists.values())):
        (beside if any(map(sounds_sensitive, tags)) else apart).update(map(str.lower, tags))
    return beside - apart


@lru_cache(_CACHED)
def _first_distinct(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tags))[:TAGS_PER_PAGE]

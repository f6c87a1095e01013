"""Tags pages as one partition does: by section on its main sites, and as the `Tagger` says elsewhere."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from clickprint.models.interests.tagging.main_sites import MainSites, Site
from clickprint.models.interests.tagging.sections import bare_name
from clickprint.models.interests.tagging.tagger import Tagger

_CACHED = 1 << 13

Tags = tuple[str, ...]


class _Page(NamedTuple):
    site: Site
    tags: Tags
    section_name: str | None = None


class SiteTagger:
    """Keeps `sites` up as pageviews are counted. `changed` is set whenever there is something new to store in it.

    >>> tagger = SiteTagger(Tagger(), MainSites())
    >>> _ = tagger.count({"wiki.example/sport/*": 1})
    >>> list(tagger.tags(["wiki.example/sport/*", "wiki.example/ann", "b.example/sport"], None, "ann").values())
    [('wiki.example/sport',), ('wiki.example',), ('b.example',)]
    """

    def __init__(self, tagger: Tagger, sites: MainSites) -> None:
        self._tagger, self.sites, self.changed = tagger, sites, False
        self._page = lru_cache(_CACHED)(self._look_up)

    def tags(self, pages: Iterable[str], own: Mapping[str, Tags] | None, user: str | None) -> dict[str, Tags]:
        """The tags of each page. `own` has those that events brought. The user's own name is no section."""
        name, tags = bare_name(user or ""), {}
        for page in pages:
            if own and page in own:
                tags[page] = self._tagger.tags(page, own[page])
            else:
                _, usual, section_name = self._page(page)
                tags[page] = usual if section_name != name else self._tagger.tags(page)
        return tags

    def count(self, pageviews: Mapping[str, int]) -> list[tuple[int, list[str]]]:
        """Add pageviews, by page. Return each site whose trial has failed, with the accounts that have its sections."""
        by_site: dict[Site, int] = {}
        sites, self.changed = self.sites, True
        for page, number in pageviews.items():
            site = self._page(page).site
            by_site[site] = by_site.get(site, 0) + number
        trials = len(sites.trials)
        failed = sites.count(by_site)
        if failed or len(sites.trials) != trials:
            self._page.cache_clear()
        return failed

    def visit(self, pages: Iterable[str], key: str, day: int) -> list[str]:
        """Note a user's day in the trials of these pages' sites. Return the accounts of any trial that it ends."""
        on_trial = self.sites.trials.keys() & {self._page(page).site.id for page in pages}
        return [other for site_id in on_trial for other in self.sites.visit(site_id, key, day)]

    def adopt(self, site_ids: tuple[int, ...]) -> None:
        """Take sites as main that were settled elsewhere: in `replay`, or in a store with other partitions."""
        if not set(site_ids).issubset(self.sites.settled):
            self.sites.settle(site_ids)
            self._page.cache_clear()

    def sections(self, tags: Iterable[str], site_id: int) -> dict[str, str | None]:
        """Those of the tags that are a site's sections, each with the domain that it replaced, if it replaced one."""
        replaced = {}
        for tag in tags:
            site, usual = self._tagger.site_and_tags(tag)
            if site.id == site_id and self._tagger.section(tag) == tag:
                replaced[tag] = None if site.has_genre else usual[0]
        return replaced

    def _look_up(self, page: str) -> _Page:
        """A section replaces the domain, which says nothing, and joins a genre, which does."""
        site, tags = self._tagger.site_and_tags(page)
        if site.id in self.sites and (section := self._tagger.section(page)):
            return _Page(site, (section, *tags) if site.has_genre else (section,), bare_name(section))
        return _Page(site, tags)

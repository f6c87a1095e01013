"""Tags pages as one partition does: by section on its main sites, and as the `Tagger` says elsewhere."""

from collections.abc import Iterable, Mapping

from clickprint.models.interests.tagging.main_sites import MainSites
from clickprint.models.interests.tagging.sections import bare_name
from clickprint.models.interests.tagging.tagger import Tagger

_CACHED = 1 << 15

Tags = tuple[str, ...]


class SiteTagger:
    """Keeps `sites` up as pageviews are counted. `changed` is set whenever there is something new to store in it.

    >>> tagger = SiteTagger(Tagger(), MainSites())
    >>> tagger.count({"wiki.example/sport/*": 1})
    []
    >>> list(tagger.tags(["wiki.example/sport/*", "wiki.example/ann", "b.example/sport"], None, "ann").values())
    [('wiki.example/sport',), ('wiki.example',), ('b.example',)]
    """

    def __init__(self, tagger: Tagger, sites: MainSites) -> None:
        self._tagger, self.sites, self.changed = tagger, sites, False
        self._tags: dict[str, Tags] = {}  # These two are caches, of pages seen since the main sites changed.
        self._section_names: set[str] = set()

    def tags(self, pages: Iterable[str], own: Mapping[str, Tags] | None, user: str | None) -> dict[str, Tags]:
        """The tags of each distinct page. `own` has those that events brought. The user's own name is no section."""
        known, tags = self._tags, {}
        for page in pages:
            if page not in tags:
                tags[page] = known.get(page) or self._look_up(page)
        if self._section_names and user and (name := bare_name(user)) in self._section_names:
            tags |= {page: self._tagger.tags(page) for page in tags if bare_name(tags[page][0]) == name}
        if own:
            tags |= {page: self._tagger.tags(page, own[page]) for page in tags if page in own}
        return tags

    def count(self, pages: Mapping[str, int]) -> list[tuple[int, list[str]]]:
        """Add pageviews, by page. Return each site whose trial has failed, with the accounts that have its sections."""
        sites, self.changed = self.sites, True
        if len(self._tags) > _CACHED:
            self._forget()
        trials = len(sites.trials)
        failed = sites.count(pages, self._tagger.site)
        if failed or len(sites.trials) != trials:
            self._forget()
        return failed

    def visit(self, pages: Iterable[str], key: str, day: int) -> list[str]:
        """Note a user's day in the trials of these pages' sites. Return the accounts of any trial that it ends."""
        on_trial = self.sites.trials.keys() & {self._tagger.site(page).id for page in pages}
        return [other for site_id in on_trial for other in self.sites.visit(site_id, key, day)]

    def adopt(self, site_ids: tuple[int, ...]) -> None:
        """Take sites as main that were settled elsewhere: in `replay`, or in a store with other partitions."""
        if not set(site_ids).issubset(self.sites.settled):
            self.sites.settle(site_ids)
            self._forget()

    def sections(self, tags: Iterable[str], site_id: int) -> dict[str, str | None]:
        """Those of the tags that are a site's sections, each with the domain that it replaced, if it replaced one."""
        replaced = {}
        for tag in tags:
            site = self._tagger.site(tag)
            if site.id == site_id and self._tagger.section(tag) == tag:
                replaced[tag] = None if site.has_genre else self._tagger.tags(tag)[0]
        return replaced

    def _look_up(self, page: str) -> Tags:
        """A section replaces the domain, which says nothing, and joins a genre, which does."""
        site, tags = self._tagger.site(page), self._tagger.tags(page)
        if site.id in self.sites and (section := self._tagger.section(page)):
            tags = (section, *tags) if site.has_genre else (section,)
            self._section_names.add(bare_name(section))
        self._tags[page] = tags
        return tags

    def _forget(self) -> None:
        self._tags.clear()
        self._section_names.clear()

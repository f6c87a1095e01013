"""Finds the *main sites*: those that carry so much of the traffic that their pages are tagged by section.

Theory of operation
-------------------

    ordinary --a large share--> on trial --enough user-days--> main for good
        ^                          |
        +---- the share falls -----+

Sections can be merged into their site's tag without loss, whereas a site's tag cannot be split. So the first site that
is seen goes on trial at once, which gives a one-site deployment sections from its first pageview, in every partition.
A trial notes whose interests have the site's sections, so that they can be merged if it fails.
"""

from collections.abc import Callable, Mapping

from msgspec import Struct

# fmt: off
SHARE       = 0.4     # Of the pageviews, for a site to go on trial,
GENRE_SHARE = 0.8     # or for one with a genre: on a proxy, a search engine or a video site may well have half.
MARGIN      = 10      # Pageviews beyond that share, so that a few are not enough.
STAY        = 0.75    # A trial fails below this part of the share that began it.
TRIAL       = 50      # User-days. Unlike pageviews, one person's burst cannot supply them.
MEMORY      = 20_000  # Pageviews after which every count is halved.
TRACKED     = 32      # Sites whose counts are kept at least, and at most twice as many.
# fmt: on


class Site(Struct, frozen=True, gc=False):
    """A registered domain as a hash, since counts outlive the erasure of a user."""

    id: int
    has_genre: bool


class Trial(Struct, array_like=True):
    """`accounts` has the key of each user who visited the site during the trial, with the last day of that."""

    share: float
    user_days: int = 0
    accounts: dict[str, int] = {}


class MainSites(Struct, array_like=True):
    """One partition's counts of pageviews by site, and what it has decided. `site_id in main_sites` asks for that.

    >>> sites, site_of = MainSites(), {"a.example": Site(1, False), "b.example": Site(2, False)}.get
    >>> sites.count({"a.example": 1}, site_of), 1 in sites
    ([], True)
    >>> sites.count({"b.example": 1}, site_of), 1 in sites
    ([(1, [])], False)
    """

    total: int = 0
    counts: dict[int, int] = {}
    trials: dict[int, Trial] = {}
    settled: tuple[int, ...] = ()  # Main for good, in sorted order.

    def __contains__(self, site_id: int) -> bool:
        return site_id in self.settled or site_id in self.trials

    def count(self, pageviews: Mapping[str, int], site_of: Callable[[str], Site]) -> list[tuple[int, list[str]]]:
        """Add pageviews, by page. Return each site whose trial has failed, with the accounts that have its sections."""
        total = self.total = self.total + sum(pageviews.values())
        counts, settled, least = self.counts, self.settled, SHARE * total
        for page, number in pageviews.items():
            site = site_of(page)
            if (site_id := site.id) not in settled:
                count = counts[site_id] = counts.get(site_id, 0) + number
                if count > least:
                    self._consider(site, count)
        if total > MEMORY or len(counts) > 2 * TRACKED:
            self._shrink()
        if not self.trials:
            return []
        failed = list(filter(self._fails, self.trials))
        return [(site_id, list(self.trials.pop(site_id).accounts)) for site_id in failed]

    def visit(self, site_id: int, key: str, day: int) -> list[str]:
        """Note a user's day on a site that is on trial. If that settles it, return the accounts of the trial."""
        trial = self.trials[site_id]
        trial.user_days += day > trial.accounts.get(key, -1)
        trial.accounts[key] = max(day, trial.accounts.get(key, day))
        if trial.user_days < TRIAL:
            return []
        self.settle((site_id,))
        return list(trial.accounts)

    def settle(self, site_ids: tuple[int, ...]) -> None:
        """Make sites main for good."""
        self.settled = tuple(sorted({*self.settled, *site_ids}))
        for site_id in site_ids:
            self.trials.pop(site_id, None)

    def _consider(self, site: Site, count: int) -> None:
        share = GENRE_SHARE if site.has_genre else SHARE
        if count >= share * self.total + MARGIN or (count == self.total and not site.has_genre):
            self.trials.setdefault(site.id, Trial(share))

    def _fails(self, site_id: int) -> bool:
        """Among only a few pageviews, a site needs more than half."""
        count = self.counts.get(site_id, 0)
        return count < STAY * self.trials[site_id].share * self.total or count <= min(self.total / 2, MARGIN)

    def _shrink(self) -> None:
        """Halve old counts, and drop small ones as Misra and Gries do, so that a new site can always get in."""
        if self.total > MEMORY:
            self.total //= 2
            self.counts = {site_id: count // 2 for site_id, count in self.counts.items()}
        if len(self.counts) > 2 * TRACKED:
            least = sorted(self.counts.values())[-TRACKED - 1]
            self.counts = {site_id: count - least for site_id, count in self.counts.items() if count > least}

"""The table `sources`: the cookies and networks that a campaign has come from."""

from collections.abc import Iterable

from msgspec import Struct, msgpack

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.sources import browser_key
from clickprint.models.findings.campaigns.visits import Visit
from clickprint.models.state import StateReader
from clickprint.models.time import DAY, HOUR

_ANY_BROWSER, _SAME_BROWSER = HOUR, DAY
_SAME_COOKIE = 7 * DAY
TRUSTED_FOR = 90 * DAY


class Campaign(Struct):
    """What is kept of a campaign beside its finding, under the key of each of its sources.

    `origin` names the source in words, and `browsers` has the key of the browser that most of its first visits showed.
    `end` is the start of its latest visit. It is `trusted` once an analyst has ruled that all of it was innocent.
    """

    finding_id: str
    origin: str
    signs: list[Evidence]
    cookie: str
    network: str
    browsers: list[str]
    end: int
    size: int = 0  # Roughly the bytes that its accounts add to an alert.
    announce_at: int = 0  # When an alert is due for the accounts that no alert has listed yet.
    trusted: bool = False

    @property
    def sources(self) -> list[str]:
        """The keys of its cookie, its network or both."""
        return [key for key in (self.cookie, self.network) if key]

    @property
    def lasts_until(self) -> int:
        """The event time at which it can be forgotten."""
        return self.end + (TRUSTED_FOR if self.trusted else _SAME_COOKIE)

    def covers(self, visit: Visit) -> bool:
        """Whether a visit belongs to this campaign. Others may share the network, so that alone is not enough."""
        apart = abs(visit.start - self.end)
        if self.cookie and visit.cookie == self.cookie:
            return apart <= (TRUSTED_FOR if self.trusted else _SAME_COOKIE)
        if not (self.network and visit.network == self.network and visit.suspect):
            return False
        if self.trusted:
            return apart <= TRUSTED_FOR
        if self.browsers and browser_key(visit.user_agent) in self.browsers and apart <= _SAME_BROWSER:
            return True
        return apart <= _ANY_BROWSER and (visit.novelty == "stranger" or not self.browsers)


decode_campaign = msgpack.Decoder(Campaign).decode


def covering(campaigns: Iterable[Campaign | None], visit: Visit) -> Campaign | None:
    """The first of these campaigns that covers a visit."""
    return next((campaign for campaign in campaigns if campaign and campaign.covers(visit)), None)


def fetch_covering(coordinator: StateReader, visit: Visit) -> Campaign | None:
    """The campaign that covers a visit, by what the coordinator has committed."""
    values = coordinator.fetch("sources", [key for key in (visit.cookie, visit.network) if key])
    return covering((decode_campaign(value) for value in values if value), visit)

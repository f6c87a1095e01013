"""The table `sources`: the cookies and networks that a campaign has come from."""

from collections.abc import Iterable

from msgspec import Struct, msgpack

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.campaigns.sources import browser_key
from clickprint.models.state import StateReader
from clickprint.models.time import DAY, HOUR

_ANY_BROWSER, _SAME_BROWSER = HOUR, DAY
_SAME_COOKIE = 7 * DAY
TRUSTED_FOR = 90 * DAY


class Campaign(Struct):
    """What is kept of a campaign beside its finding, under the key of each of its sources.

    `origin` names the source in words, and `browsers` has the key of the commonest browser in its first openings.
    `end` is the start of its latest opening. It is `trusted` once an analyst has ruled that all of it was innocent.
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

    def covers(self, opening: Opening) -> bool:
        """Whether an opening belongs to this campaign. Others may share the network, so that alone is not enough."""
        apart = abs(opening.start - self.end)
        if self.cookie and opening.cookie == self.cookie:
            return apart <= (TRUSTED_FOR if self.trusted else _SAME_COOKIE)
        if not (self.network and opening.network == self.network and opening.suspect):
            return False
        if self.trusted:
            return apart <= TRUSTED_FOR
        if self.browsers and browser_key(opening.user_agent) in self.browsers and apart <= _SAME_BROWSER:
            return True
        return apart <= _ANY_BROWSER and (opening.novelty == "stranger" or not self.browsers)


decode_campaign = msgpack.Decoder(Campaign).decode


def covering(campaigns: Iterable[Campaign | None], opening: Opening) -> Campaign | None:
    """The first of these campaigns that covers an opening."""
    return next((campaign for campaign in campaigns if campaign and campaign.covers(opening)), None)


def fetch_covering(coordinator: StateReader, opening: Opening) -> Campaign | None:
    """The campaign that covers an opening, by what the coordinator has committed."""
    values = coordinator.fetch("sources", [key for key in (opening.cookie, opening.network) if key])
    return covering((decode_campaign(value) for value in values if value), opening)

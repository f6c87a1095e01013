"""Raises campaigns from openings, and adds to them. One partition, the coordinator, does so for the whole deployment.

An opening may come twice, late or in parts, and is listed once.
"""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter, itemgetter

from msgspec import json, msgpack
from msgspec.structs import replace

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.finding import campaign_finding, flag_opening
from clickprint.models.findings.campaigns.openings import Opening, RecentOpenings
from clickprint.models.findings.campaigns.register import Campaign, covering, decode_campaign
from clickprint.models.findings.campaigns.signs import ACCOUNTS, WITHIN, latest_run, signs_of_campaign
from clickprint.models.findings.campaigns.sources import browser_key
from clickprint.models.findings.records import COORDINATOR, Finding
from clickprint.models.findings.tracker import FindingTracker
from clickprint.models.identification.devices import network_of
from clickprint.models.ids import finding_id
from clickprint.models.state import Entry
from clickprint.models.time import MINUTE

MOST_LISTED, MOST_BYTES = 1000, 500_000
"""In one finding. A campaign that outgrows either goes on in another."""
MOST_SOURCES = 5000
UPDATE_EVERY = 5 * MINUTE

_JUDGED_PAGEVIEWS = 4  # A run is judged again at each of an opening's first few pageviews.

Listed = list[tuple[Opening, str]]
"""Openings, each with the id of the finding that lists it."""


class CampaignTracker:
    """Keeps the recent `openings` and the campaigns' sources, and files their findings with `findings`."""

    def __init__(self, findings: FindingTracker) -> None:
        self.openings, self._findings = RecentOpenings(findings.state), findings
        stored = {key: decode_campaign(value) for key, value in findings.state.scan("sources")}
        once = {campaign.finding_id: campaign for campaign in stored.values()}
        self._by_source = {key: once[campaign.finding_id] for key, campaign in stored.items()}
        self._unannounced = {one.finding_id: one for one in once.values() if one.announce_at}
        self._changed: set[str] = set()
        self._listed: Listed = []
        self._swept = 0
        self.raised = 0  # The findings that this object has opened.

    def covering(self, opening: Opening) -> Campaign | None:
        """The campaign that an opening belongs to, if any."""
        return (
            covering(map(self._by_source.get, (opening.cookie, opening.network)), opening) if self._by_source else None
        )

    def observe(self, openings: Iterable[Opening]) -> Listed:
        """Take openings in any order, as if their pageviews came one by one. Return those that are listed now."""
        moments = [
            (time, opening, bool(at))
            for opening in openings
            for at, (time, _) in enumerate(opening.pageviews[:_JUDGED_PAGEVIEWS])
        ]
        kept: dict[int, Opening | None] = {}
        for time, part, again in sorted(moments, key=itemgetter(0)):
            if not again:
                kept[id(part)] = self.openings.add(part)
            if (opening := kept[id(part)]) is None or opening.listed or opening.novelty == "traveller":
                continue
            if time <= opening.pageviews[:_JUDGED_PAGEVIEWS][-1][0]:
                self._judge(opening, time)
        listed, self._listed = self._listed, []
        return listed

    def announce(self, now: int) -> None:
        """Publish the updates that are due by this event time."""
        for campaign in [one for one in self._unannounced.values() if one.announce_at <= now]:
            self._announce(campaign, campaign.announce_at)

    def ruled(self, finding: Finding) -> Campaign | None:
        """Take a campaign's finding after a ruling. Return the campaign, unless it has moved on to another finding."""
        campaign = next((one for one in self._by_source.values() if one.finding_id == finding.id), None)
        if campaign:
            campaign.trusted = finding.status == "user"
            self._keep(campaign)
        return campaign

    def expire(self, now: int, kept_for: int) -> None:
        """Drop the openings that are older than `kept_for`, and the sources that are no longer of interest."""
        self.openings.expire(now - kept_for)
        if now - self._swept > UPDATE_EVERY:
            self._swept = now
            self._drop([key for key, campaign in self._by_source.items() if campaign.lasts_until < now])

    def drain(self) -> dict[str, Entry | None]:
        """The writes to `sources` since the last call."""
        changed, self._changed = self._changed, set()
        return {key: Entry(msgpack.encode(one)) if (one := self._by_source.get(key)) else None for key in changed}

    def _judge(self, opening: Opening, now: int) -> None:
        if campaign := self.covering(opening):
            if not campaign.trusted:
                self._extend(campaign, opening, now)
            return
        for source, by_cookie in (opening.cookie, True), (opening.network if opening.suspect else "", False):
            if len(openings := self.openings.at(source)) >= ACCOUNTS and (run := latest_run(openings, by_cookie)):
                moment = max(now, run[-1].start)
                if signs := signs_of_campaign(run, by_cookie, moment):
                    self._raise(run, by_cookie, signs, moment)
                    return

    def _raise(self, run: list[Opening], by_cookie: bool, signs: list[Evidence], now: int) -> None:
        """List the run, and the other openings of its sources that are like it."""
        last = run[-1]
        origin = f"The client {last.client}" if by_cookie else f"The network {network_of(last.ip or '')}"
        cookie, network = (_shared([getattr(one, name) for one in run]) for name in ("cookie", "network"))
        browser = _shared([browser_key(one.user_agent) for one in run])
        campaign = Campaign("", origin, signs, cookie, network, [browser] if browser else [], last.start)
        nearby = (one for source in campaign.sources for one in self.openings.at(source))
        alike = (one for one in nearby if not one.listed and last.start - one.start <= WITHIN and campaign.covers(one))
        openings = sorted({one.session_id: one for one in (*alike, *run)}.values(), key=attrgetter("start"))
        self._open(campaign, openings, now)
        if (excess := len(self._by_source) - MOST_SOURCES) > 0:
            self._drop(sorted(self._by_source, key=lambda key: self._by_source[key].lasts_until)[: excess + 100])

    def _open(self, campaign: Campaign, openings: list[Opening], now: int) -> None:
        campaign.finding_id, campaign.size = finding_id("campaign", campaign.finding_id + openings[0].key), 0
        finding = campaign_finding(campaign, flag_opening(openings[0]), now)
        finding = self._with_openings(campaign, finding, openings)
        self.raised += 1
        self._findings.put(finding, publish=not all(opening.muted for opening in openings))

    def _extend(self, campaign: Campaign, opening: Opening, now: int) -> None:
        if campaign.announce_at and campaign.announce_at <= now:
            self._announce(campaign, campaign.announce_at)
        finding = self._findings.open.get(COORDINATOR + campaign.finding_id)
        if finding is None or len(finding.flagged) >= MOST_LISTED or campaign.size >= MOST_BYTES:
            if self._already_lists(finding or self._findings.find(campaign.finding_id), opening):
                return
            self._announce(campaign, now)
            self._open(campaign, [opening], now)
        elif not self._already_lists(finding, opening):
            if not (opening.muted or campaign.announce_at):
                campaign.announce_at = now + UPDATE_EVERY if finding.published else now
                self._unannounced[campaign.finding_id] = campaign
            finding = replace(finding, updated=max(now, finding.updated))
            self._findings.put(self._with_openings(campaign, finding, [opening]), publish=False)

    def _already_lists(self, finding: Finding | None, opening: Opening) -> bool:
        """Whether the finding has this opening's session: it was sent again, or has moved to another network."""
        if has := finding is not None and opening.session_id in finding.sessions:
            self.openings.mark_listed(opening)
        return has

    def _with_openings(self, campaign: Campaign, finding: Finding, openings: list[Opening]) -> Finding:
        """A copy of the finding that lists these openings too."""
        for opening in openings:
            self.openings.mark_listed(opening)
            self._listed.append((opening, finding.id))
            campaign.size += 4 * len(json.encode(opening.user)) + len(json.encode((opening.client, opening.user_agent)))
            campaign.end = max(campaign.end, opening.start)
        self._keep(campaign)
        added = [flag_opening(opening) for opening in openings if opening.session_id not in finding.sessions]
        return replace(
            finding,
            flagged=finding.flagged + added,
            sessions=finding.sessions + [one.id for one in added],
            start=min([finding.start, *(one.start for one in added)]),
            end=max([finding.end, *(one.end for one in added)]),
        )

    def _announce(self, campaign: Campaign, now: int) -> None:
        if self._unannounced.pop(campaign.finding_id, None) is None:
            return
        campaign.announce_at = 0
        self._changed.update(campaign.sources)
        if finding := self._findings.open.get(COORDINATOR + campaign.finding_id):
            revised = replace(finding, revision=finding.revision + 1, updated=max(now, finding.updated))
            self._findings.put(revised, publish=True)

    def _keep(self, campaign: Campaign) -> None:
        for key in campaign.sources:
            self._by_source[key] = campaign
            self._changed.add(key)

    def _drop(self, keys: list[str]) -> None:
        for key in keys:
            del self._by_source[key]
            self._changed.add(key)


def _shared(keys: list[str]) -> str:
    """The key that more than half of them are, or else an empty one."""
    [(key, count)] = Counter(keys).most_common(1)
    return key if 2 * count > len(keys) else ""

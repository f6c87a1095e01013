"""Raises campaigns from visits, and adds to them. One partition, the coordinator, does so for the whole deployment.

A visit may come twice, late or in parts, and is listed once.
"""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter, itemgetter

from msgspec import json, msgpack
from msgspec.structs import replace

from clickprint.models.alerting.records import Evidence
from clickprint.models.findings.campaigns.finding import campaign_finding, flag_visit
from clickprint.models.findings.campaigns.register import Campaign, covering, decode_campaign
from clickprint.models.findings.campaigns.signs import ACCOUNTS, WITHIN, latest_run, signs_of_campaign
from clickprint.models.findings.campaigns.sources import browser_key
from clickprint.models.findings.campaigns.visits import RecentVisits, Visit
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

_JUDGED_PAGEVIEWS = 4  # A run is judged again at each of a visit's first few pageviews.

Listed = list[tuple[Visit, str]]
"""Visits, each with the id of the finding that lists it."""


class CampaignTracker:
    """Keeps the recent `visits` and the campaigns' sources, and files their findings with `findings`."""

    def __init__(self, findings: FindingTracker) -> None:
        self.visits, self._findings = RecentVisits(findings.state), findings
        stored = {key: decode_campaign(value) for key, value in findings.state.scan("sources")}
        once = {campaign.finding_id: campaign for campaign in stored.values()}
        self._by_source = {key: once[campaign.finding_id] for key, campaign in stored.items()}
        self._unannounced = {one.finding_id: one for one in once.values() if one.announce_at}
        self._changed: set[str] = set()
        self._listed: Listed = []
        self._swept = 0
        self.raised = 0  # The findings that this object has opened.

    def covering(self, visit: Visit) -> Campaign | None:
        """The campaign that a visit belongs to, if any."""
        return covering(map(self._by_source.get, (visit.cookie, visit.network)), visit) if self._by_source else None

    def observe(self, visits: Iterable[Visit]) -> Listed:
        """Take visits in any order, as if their pageviews came one by one. Return those that are listed now."""
        moments = [
            (time, visit, bool(at))
            for visit in visits
            for at, (time, _) in enumerate(visit.pageviews[:_JUDGED_PAGEVIEWS])
        ]
        kept: dict[int, Visit | None] = {}
        for time, part, again in sorted(moments, key=itemgetter(0)):
            if not again:
                kept[id(part)] = self.visits.add(part)
            if (visit := kept[id(part)]) is None or visit.listed or visit.novelty == "traveller":
                continue
            if time <= visit.pageviews[:_JUDGED_PAGEVIEWS][-1][0]:
                self._judge(visit, time)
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
        """Drop the visits that are older than `kept_for`, and the sources that are no longer of interest."""
        self.visits.expire(now - kept_for)
        if now - self._swept > UPDATE_EVERY:
            self._swept = now
            self._drop([key for key, campaign in self._by_source.items() if campaign.lasts_until < now])

    def drain(self) -> dict[str, Entry | None]:
        """The writes to `sources` since the last call."""
        changed, self._changed = self._changed, set()
        return {key: Entry(msgpack.encode(one)) if (one := self._by_source.get(key)) else None for key in changed}

    def _judge(self, visit: Visit, now: int) -> None:
        if campaign := self.covering(visit):
            if not campaign.trusted:
                self._extend(campaign, visit, now)
            return
        for source, by_cookie in (visit.cookie, True), (visit.network if visit.suspect else "", False):
            if len(visits := self.visits.at(source)) >= ACCOUNTS and (run := latest_run(visits, by_cookie)):
                moment = max(now, run[-1].start)
                if signs := signs_of_campaign(run, by_cookie, moment):
                    self._raise(run, by_cookie, signs, moment)
                    return

    def _raise(self, run: list[Visit], by_cookie: bool, signs: list[Evidence], now: int) -> None:
        """List the run, and the other visits of its sources that are like it."""
        last = run[-1]
        origin = f"The client {last.client}" if by_cookie else f"The network {network_of(last.ip or '')}"
        cookie, network = (_shared([getattr(one, name) for one in run]) for name in ("cookie", "network"))
        browser = _shared([browser_key(one.user_agent) for one in run])
        campaign = Campaign("", origin, signs, cookie, network, [browser] if browser else [], last.start)
        nearby = (one for source in campaign.sources for one in self.visits.at(source))
        alike = (one for one in nearby if not one.listed and last.start - one.start <= WITHIN and campaign.covers(one))
        visits = sorted({one.session_id: one for one in (*alike, *run)}.values(), key=attrgetter("start"))
        self._open(campaign, visits, now)
        if (excess := len(self._by_source) - MOST_SOURCES) > 0:
            self._drop(sorted(self._by_source, key=lambda key: self._by_source[key].lasts_until)[: excess + 100])

    def _open(self, campaign: Campaign, visits: list[Visit], now: int) -> None:
        campaign.finding_id, campaign.size = finding_id("campaign", campaign.finding_id + visits[0].key), 0
        finding = campaign_finding(campaign, flag_visit(visits[0]), now)
        finding = self._with_visits(campaign, finding, visits)
        self.raised += 1
        self._findings.put(finding, publish=not all(visit.muted for visit in visits))

    def _extend(self, campaign: Campaign, visit: Visit, now: int) -> None:
        if campaign.announce_at and campaign.announce_at <= now:
            self._announce(campaign, campaign.announce_at)
        finding = self._findings.open.get(COORDINATOR + campaign.finding_id)
        if finding is None or len(finding.flagged) >= MOST_LISTED or campaign.size >= MOST_BYTES:
            if self._already_lists(finding or self._findings.find(campaign.finding_id), visit):
                return
            self._announce(campaign, now)
            self._open(campaign, [visit], now)
        elif not self._already_lists(finding, visit):
            if not (visit.muted or campaign.announce_at):
                campaign.announce_at = now + UPDATE_EVERY if finding.published else now
                self._unannounced[campaign.finding_id] = campaign
            finding = replace(finding, updated=max(now, finding.updated))
            self._findings.put(self._with_visits(campaign, finding, [visit]), publish=False)

    def _already_lists(self, finding: Finding | None, visit: Visit) -> bool:
        """Whether the finding has this visit's session: it was sent again, or has moved to another network."""
        if has := finding is not None and visit.session_id in finding.sessions:
            self.visits.mark_listed(visit)
        return has

    def _with_visits(self, campaign: Campaign, finding: Finding, visits: list[Visit]) -> Finding:
        """A copy of the finding that lists these visits too."""
        for visit in visits:
            self.visits.mark_listed(visit)
            self._listed.append((visit, finding.id))
            campaign.size += 4 * len(json.encode(visit.user)) + len(json.encode((visit.client, visit.user_agent)))
            campaign.end = max(campaign.end, visit.start)
        self._keep(campaign)
        added = [flag_visit(visit) for visit in visits if visit.session_id not in finding.sessions]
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

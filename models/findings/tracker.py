"""A partition's findings, moved through the statuses in `lifecycle`, stored and published."""

from collections import defaultdict
from itertools import chain

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.findings.change_log import last_change, log_change
from clickprint.models.findings.erasure import without_user
from clickprint.models.findings.flagged import (
    MOST_SESSIONS,
    changes,
    covered,
    new_finding,
    outcome,
    with_sessions,
)
from clickprint.models.findings.lifecycle import TRANSITIONS, Event
from clickprint.models.findings.records import Feedback, Finding, FlaggedSession, Kind
from clickprint.models.ids import finding_id
from clickprint.models.state import Entry, StateReader, Table, Writes
from clickprint.models.time import DAY

RESOLVED_FOR = 30 * DAY

decode_finding = msgpack.Decoder(Finding).decode


class FindingTracker:
    """Keeps open findings in `open`, by owner key, and resolved ones in the store. `now` is event time.

    A finding expires after `hold` without a mismatch. With `shadow`, none is published.
    """

    def __init__(self, state: StateReader, hold: int, shadow: bool) -> None:
        self.state, self.hold, self.shadow = state, hold, shadow
        stored = sorted((decode_finding(value) for _, value in state.scan("findings")), key=lambda one: one.updated)
        self.open = {finding.owner: finding for finding in stored}  # The least recently updated comes first.
        self._waiting = {finding.owner for finding in stored if finding.publish_at}
        self._last_change = last_change(state)
        self._published: dict[tuple[str, int], Finding] = {}
        self._changed: defaultdict[Table, dict[str, Finding | None]] = defaultdict(dict)  # None deletes.

    def report(
        self, owner: str, kind: Kind, user: str, flagged: FlaggedSession, now: int, *, muted: bool, publish_at: int = 0
    ) -> str:
        """Put a session in the owner's open finding, or in a new one. Return the finding's id.

        With `muted`, this revision is stored but not published. A new finding waits for `publish_at`, if that is set.
        """
        new_id = finding_id(kind, flagged.id)
        self.expire(now)
        if (before := self.open.get(owner)) and before.user != user:
            self._transition(before, "expired", now)
            before = None
        if not before and (before := self._resolved(new_id)):  # It expired while its first session was still open.
            self._changed["resolved"][new_id] = None
        if before:
            status = TRANSITIONS[before.status]["mismatch"]
            revision = _next_revision(before)
            finding = replace(before, user=user, status=status, revision=revision, updated=now, campaign=None)
            finding = with_sessions(finding, [*(one for one in before.flagged if one.id != flagged.id), flagged])
        else:
            finding = new_finding(new_id, kind, user, owner, flagged, now)
            if publish_at and not muted:
                finding.publish_at = publish_at
                self._waiting.add(owner)
        self.put(finding, publish=not muted)
        return finding.id

    def put(self, finding: Finding, *, publish: bool) -> None:
        """Store an open finding as the most recently updated one, and perhaps publish this revision."""
        self.open.pop(finding.owner, None)
        self.open[finding.owner] = finding
        self._store("findings", finding, publish=publish)

    def publish_waiting(self, wall: int) -> None:
        """Publish the open findings whose `publish_at` has come."""
        for owner in sorted(self._waiting):
            if (finding := self.open.get(owner)) and finding.publish_at > wall:
                continue
            self._waiting.remove(owner)
            if finding and finding.publish_at:
                self._stop_waiting(finding)

    def merge(self, owner: str, session_id: str, campaign: str, now: int) -> None:
        """A campaign lists this session, so it leaves the owner's open finding, unless an analyst has ruled on it."""
        finding = self.open.get(owner)
        if finding and any(one.id == session_id and one.ruling is None for one in finding.flagged):
            alone = len(finding.flagged) == 1
            self._withdraw(replace(finding, campaign=campaign) if alone else finding, session_id, "merged", now)

    def settle(self, owner: str, early_alert_id: str, session_id: str | None, now: int) -> None:
        """A session that raised an early alert has closed: under this id if it still counts, else None."""
        if (finding := self.open.get(owner)) is None or early_alert_id not in finding.sessions:
            return
        if session_id:
            others = [one for one in finding.flagged if one.id != early_alert_id]
            closed = replace(finding.flagged[finding.sessions.index(early_alert_id)], id=session_id, provisional=False)
            self.open[owner] = with_sessions(finding, [*others, closed])
            self._store("findings", self.open[owner], publish=False)
        else:
            self._withdraw(finding, early_alert_id, "cleared", now)

    def find(self, wanted: str) -> Finding | None:
        """The open or resolved finding with this id, if this partition has it."""
        return next((finding for finding in self.open.values() if finding.id == wanted), None) or self._resolved(wanted)

    def rule(self, finding: Finding, feedback: Feedback, wall: int) -> list[str]:
        """Note a ruling, made at this wall-clock time, on the sessions that it covers. Return those that it changed.

        The finding closes once every session has one. Until then it expires as if nothing had happened.
        """
        if finding.status == "merged":  # The campaign is the one to rule on.
            return []
        ruled = {
            one.id: replace(one, ruling=feedback.ruling, ruled_by=feedback.actor, ruled_at=wall)
            for one in covered(finding, feedback)
            if changes(one.ruling, feedback)
        }
        if ruled:
            finding = with_sessions(finding, [ruled.get(one.id, one) for one in finding.flagged])
            event: Event = outcome(finding.flagged) or "ruled"
            stays_open = TRANSITIONS[finding.status].get(event) == "open"
            self._transition(finding, event, finding.updated if stays_open else max(wall, finding.updated))
        return list(ruled)

    def expire(self, now: int) -> None:
        """Close the findings to which nothing was added for the hold time."""
        while (finding := next(iter(self.open.values()), None)) and finding.updated + self.hold < now:
            self._transition(finding, "expired", finding.updated + self.hold)

    def sweep(self, now: int, limit: int) -> None:
        """Delete up to `limit` findings that were resolved more than 30 days ago."""
        for key in self.state.oldest("resolved", now - RESOLVED_FOR, limit):
            self._changed["resolved"].setdefault(key, None)

    def erase(self, key: str) -> None:
        """Delete the findings on the user with this key, and take the name out of all others."""
        self.open = {owner: kept for owner, one in self.open.items() if (kept := without_user(one, key))}
        self._published = {at: kept for at, one in self._published.items() if (kept := without_user(one, key))}
        for table in ("findings", "resolved", "deliveries"):
            changed = self._changed[table]
            stored = ((name, decode_finding(value)) for name, value in self.state.scan(table) if name not in changed)
            for name, finding in chain(list(changed.items()), stored):
                if finding and (kept := without_user(finding, key)) is not finding:
                    changed[name] = kept

    def drain(self) -> tuple[list[Finding], Writes]:
        """Return the revisions to publish and the writes to commit, since the last call."""
        published = list(self._published.values())
        writes: Writes = {
            table: {name: Entry(msgpack.encode(one), one.updated) if one else None for name, one in changed.items()}
            for table, changed in self._changed.items()
        }
        if written := sorted({*self._changed["findings"], *self._changed["resolved"]}):
            self._last_change += 1
            writes["finding_log"] = log_change(self._last_change, written)
        self._published.clear()
        self._changed.clear()
        return published, writes

    def _resolved(self, wanted: str) -> Finding | None:
        if wanted in self._changed["resolved"]:
            return self._changed["resolved"][wanted]
        [value] = self.state.fetch("resolved", [wanted])
        return decode_finding(value) if value else None

    def _withdraw(self, finding: Finding, session_id: str, if_last: Event, now: int) -> None:
        if not (others := [one for one in finding.flagged if one.id != session_id]):
            self._transition(finding, if_last, now)
        elif ruling := outcome(others):
            self._transition(with_sessions(finding, others), ruling, max(now, finding.updated))
        else:
            self._transition(with_sessions(finding, others), "withdrawn", finding.updated)

    def _transition(self, finding: Finding, event: Event, now: int) -> None:
        """Make the revision that follows any event but a mismatch. It is published if an earlier one was."""
        if (status := TRANSITIONS[finding.status].get(event)) is None:
            return
        if finding.publish_at and event not in ("merged", "withdrawn"):  # Only a campaign may keep it from being sent.
            finding = self._stop_waiting(finding)
        revised = replace(finding, status=status, revision=_next_revision(finding), updated=now)
        if status == "open":
            self.open[finding.owner] = revised
        elif finding.status == "open":
            del self.open[finding.owner]
            self._changed["findings"][finding.id], revised.publish_at = None, 0
        self._store("findings" if status == "open" else "resolved", revised, publish=finding.published)

    def _stop_waiting(self, finding: Finding) -> Finding:
        finding = self.open[finding.owner] = replace(finding, publish_at=0)
        self._store("findings", finding, publish=True)
        return finding

    def _store(self, table: Table, finding: Finding, *, publish: bool) -> None:
        if publish and not (self.shadow or finding.publish_at):
            finding.published = True
            # Past revision MOST_SESSIONS, only a step's last revision is published.
            self._published[finding.id, min(finding.revision, MOST_SESSIONS)] = finding
        self._changed[table][finding.id] = finding


def _next_revision(finding: Finding) -> int:
    """A finding that waits to be published stays at revision 0, so that its first alert is a Create."""
    return finding.revision + (not finding.publish_at)

"""A partition's findings, moved through the statuses in `lifecycle`, stored and published."""

from typing import Literal, get_args

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.alerting.records import Assessment, Severity
from clickprint.models.findings.lifecycle import TRANSITIONS, Event
from clickprint.models.findings.records import Finding
from clickprint.models.ids import finding_id, owner_key
from clickprint.models.records import Ruling, Session
from clickprint.models.state import Entry, StateReader, Table, Writes
from clickprint.models.time import DAY

RESOLVED_FOR = 30 * DAY
MOST_SESSIONS = 200

decode_finding = msgpack.Decoder(Finding).decode


class FindingTracker:
    """Keeps open findings in `open`, by owner key, and resolved ones in the store. `now` is always event time.

    A finding expires after `hold` without a mismatch. With `shadow`, none is published.
    """

    def __init__(self, state: StateReader, hold: int, shadow: bool) -> None:
        self.state, self.hold, self.shadow = state, hold, shadow
        stored = sorted((decode_finding(value) for _, value in state.scan("findings")), key=lambda one: one.updated)
        self.open = {finding.owner: finding for finding in stored}  # The longest untouched comes first.
        self._published: dict[tuple[str, int], Finding] = {}
        self._writes: Writes = {}

    def report(
        self, owner: str, session: Session, assessment: Assessment, now: int, *, early: bool, muted: bool
    ) -> str:
        """Count a session against its claimed user, or else its first candidate. Return the finding's id.

        `early` says that the session is still open. With `muted`, this revision is stored but not published.
        """
        user = assessment.candidates[0].user if session.user is None else session.user
        kind: Literal["takeover", "watchlist"] = "watchlist" if session.user is None else "takeover"
        self.expire(now)
        if (before := self.open.get(owner)) and before.user != user:
            self._transition(before, "expired", now)
            before = None
        finding = Finding(
            id=finding_id(kind, session.id),
            kind=kind,
            user=user,
            status="open",
            revision=0,
            provisional=early,
            created=now,
            updated=now,
            start=session.start,
            end=session.end,
            sessions=[session.id],
            severity=assessment.severity or "medium",
            risk=assessment.candidates[0].probability if assessment.risk is None else assessment.risk,
            summary=assessment.summary,
            evidence=assessment.evidence,
            candidates=assessment.candidates,
            client=session.client,
            ip=session.ip,
            user_agent=session.user_agent,
            owner=owner,
        )
        if before:
            del self.open[owner]
        elif before := self._resolved(finding.id):  # It expired while its first session was still open.
            self._writes.setdefault("resolved", {})[finding.id] = None
        if before:
            finding.id, finding.revision, finding.created = before.id, before.revision + 1, before.created
            finding.status = TRANSITIONS[before.status]["mismatch"]
            finding.provisional, finding.published = early and before.provisional, before.published
            finding.start, finding.end = min(before.start, session.start), max(before.end, session.end)
            finding.sessions = list(dict.fromkeys([*before.sessions, session.id]))[-MOST_SESSIONS:]
            if not before.provisional:
                finding.severity = max(before.severity, finding.severity, key=get_args(Severity).index)
        self.open[owner] = finding
        self._store("findings", finding, publish=not muted)
        return finding.id

    def settle(self, owner: str, early_alert_id: str, session_id: str | None, now: int) -> None:
        """A session that raised an early alert has closed: under this id if still wrong, else None."""
        if (finding := self.open.get(owner)) is None or early_alert_id not in finding.sessions:
            return
        others = [other for other in finding.sessions if other != early_alert_id]
        if session_id:
            finding.sessions = [*others, session_id]
        elif others:
            self._transition(replace(finding, sessions=others), "withdrawn", finding.updated)
        else:
            self._transition(finding, "cleared", now)

    def find(self, wanted: str) -> Finding | None:
        """The open or resolved finding with this id, if this partition has it."""
        return next((finding for finding in self.open.values() if finding.id == wanted), None) or self._resolved(wanted)

    def rule(self, finding: Finding, ruling: Ruling, now: int) -> None:
        """Close a finding with an analyst's ruling, if its status allows that."""
        self._transition(finding, ruling, max(now, finding.updated))

    def expire(self, now: int) -> None:
        """Close the findings to which nothing was added for the hold time."""
        while (finding := next(iter(self.open.values()), None)) and finding.updated + self.hold < now:
            self._transition(finding, "expired", finding.updated + self.hold)

    def sweep(self, now: int, limit: int) -> None:
        """Delete up to `limit` findings that were resolved more than 30 days ago."""
        for key in self.state.oldest("resolved", now - RESOLVED_FOR, limit):
            self._writes.setdefault("resolved", {}).setdefault(key, None)

    def erase(self, key: str) -> None:
        """Delete the findings on the user with this key, and take the name out of all others."""
        self.open = {owner: kept for owner, one in self.open.items() if (kept := _without(one, key))}
        self._published = {at: kept for at, one in self._published.items() if (kept := _without(one, key))}
        for table in ("findings", "resolved", "deliveries"):
            writes = self._writes.setdefault(table, {})
            stored: dict[str, Entry | None] = {name: Entry(value) for name, value in self.state.scan(table)}
            for name, entry in (stored | writes).items():
                if entry and (kept := _without(one := decode_finding(entry.value), key)) is not one:
                    writes[name] = Entry(msgpack.encode(kept), kept.updated) if kept else None

    def drain(self) -> tuple[list[Finding], Writes]:
        """Return the revisions to publish and the writes to commit, since the last call."""
        drained = list(self._published.values()), self._writes
        self._published, self._writes = {}, {}
        return drained

    def _resolved(self, wanted: str) -> Finding | None:
        pending = self._writes.get("resolved", {})
        entry = pending.get(wanted)
        value = (entry and entry.value) if wanted in pending else self.state.fetch("resolved", [wanted])[0]
        return decode_finding(value) if value else None

    def _transition(self, finding: Finding, event: Event, now: int) -> None:
        """Make the revision that follows any event but a mismatch. It is published if an earlier one was."""
        if (status := TRANSITIONS[finding.status].get(event)) is None:
            return
        revised = replace(finding, status=status, revision=finding.revision + 1, updated=now)
        if status == "open":
            self.open[finding.owner] = revised
        elif finding.status == "open":
            del self.open[finding.owner]
            self._writes.setdefault("findings", {})[finding.id] = None
        self._store("findings" if status == "open" else "resolved", revised, publish=finding.published)

    def _store(self, table: Table, finding: Finding, *, publish: bool) -> None:
        if publish and not self.shadow:
            finding.published = True
            # In a flood of sessions, a step's last revision stands for the others.
            self._published[finding.id, min(finding.revision, MOST_SESSIONS)] = replace(finding)
        self._writes.setdefault(table, {})[finding.id] = Entry(msgpack.encode(finding), finding.updated)


def _without(finding: Finding, key: str) -> Finding | None:
    """The finding itself if it does not name the user with this key, and None if it is about that user."""
    if owner_key(finding.user) == key:
        return None
    name = next((one.user for one in finding.candidates if owner_key(one.user) == key), None)
    if name is None:
        return finding
    evidence = [one for one in finding.evidence if name not in one.values]
    summary = finding.summary
    if len(evidence) < len(finding.evidence):
        summary = f"The session is unusual: {'; '.join(one.detail for one in evidence) or 'see its risk'}."
    candidates = [one for one in finding.candidates if one.user != name]
    return replace(finding, candidates=candidates, evidence=evidence, summary=summary)

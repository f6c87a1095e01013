"""Every path through a finding's statuses, without a model."""

from itertools import product

import pytest

from clickprint.models.alerting.records import Assessment
from clickprint.models.findings import TRANSITIONS, Feedback, FindingTracker
from clickprint.models.findings.flagged import flag
from clickprint.models.records import Session
from clickprint.models.state import EmptyState

HOLD = 100
MISMATCH = Assessment("mismatch", 0.99, [])


def report(tracker, session_id):
    session = Session(session_id, "ann", None, 0, 0, 1, [0], ["a.example"], {})
    return tracker.report("key", "takeover", "ann", flag(session, MISMATCH, early=True), 0, muted=False)


def test_any_three_events_follow_the_table_with_one_revision_each():
    for events in product(("mismatch", "cleared", "expired", "user", "intruder"), repeat=3):
        tracker = FindingTracker(EmptyState(), HOLD, shadow=False)
        finding_id, statuses = report(tracker, "first"), ["open"]
        for event in events:
            if event == "mismatch":
                report(tracker, "first")
            elif event == "cleared":
                tracker.settle("key", "first", None, 0)
            elif event == "expired":
                tracker.expire(HOLD + 1)
            else:
                tracker.rule(tracker.find(finding_id), Feedback(event), 0)
            repeated = event == statuses[-1]  # The same ruling again changes no session.
            if event in TRANSITIONS[statuses[-1]] and not repeated:
                statuses.append(TRANSITIONS[statuses[-1]][event])
        published, writes = tracker.drain()
        assert [(one.revision, one.status) for one in published] == list(enumerate(statuses)), events
        stored_in = [table for table, entries in writes.items() if entries.get(finding_id)]
        assert stored_in == ["findings" if statuses[-1] == "open" else "resolved"], events


def test_a_withdrawn_session_leaves_the_finding_open_for_the_others():
    tracker = FindingTracker(EmptyState(), HOLD, shadow=False)
    finding_id, _ = report(tracker, "first"), report(tracker, "second")
    tracker.settle("key", "second", None, 50)
    finding = tracker.find(finding_id)
    assert (finding.status, finding.revision, finding.sessions, finding.updated) == ("open", 2, ["first"], 0)


@pytest.mark.parametrize(
    ("event", "statuses"),
    [
        (lambda tracker, _: tracker.publish_waiting(9), []),
        (lambda tracker, _: tracker.publish_waiting(10), ["open"]),
        (lambda tracker, _: tracker.merge("key", "first", "campaign", 0), []),
        (lambda tracker, _: tracker.expire(HOLD + 1), ["open", "expired"]),
        (lambda tracker, finding: tracker.rule(finding, Feedback("intruder"), 0), ["open", "intruder"]),
    ],
)
def test_a_finding_that_waits_for_a_campaign_is_published_unless_one_claims_it(event, statuses):
    tracker = FindingTracker(EmptyState(), HOLD, shadow=False)
    flagged = flag(Session("first", "ann", None, 0, 0, 1, [0], ["a.example"], {}), MISMATCH, early=True)
    event(tracker, tracker.find(tracker.report("key", "takeover", "ann", flagged, 0, muted=False, publish_at=10)))
    assert [(one.revision, one.status) for one in tracker.drain()[0]] == list(enumerate(statuses))


def test_a_merged_finding_that_reopens_is_no_longer_part_of_the_campaign():
    tracker = FindingTracker(EmptyState(), HOLD, shadow=False)
    finding_id = report(tracker, "first")
    tracker.merge("key", "first", "campaign", 0)
    assert tracker.find(finding_id).campaign == "campaign"
    report(tracker, "first")
    assert (tracker.find(finding_id).status, tracker.find(finding_id).campaign) == ("open", None)

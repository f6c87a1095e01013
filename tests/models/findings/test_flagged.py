"""Which session a finding leads with, and what a ruling on some of them does."""

from msgspec import msgpack, structs

from clickprint.models.alerting.records import Assessment, Evidence
from clickprint.models.findings import Feedback, FindingTracker
from clickprint.models.findings.flagged import MOST_DETAILED, MOST_SESSIONS, flag
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.identification.records import Candidate
from clickprint.models.ids import owner_key
from clickprint.models.records import Device, Session
from clickprint.models.state import EmptyState

HOLD = 100


def tracking():
    return FindingTracker(EmptyState(), HOLD, shadow=False)


def report(tracker, name, risk, severity="medium", early=False, like="eve"):
    """A session whose id, client, address and summary are all its name."""
    session = Session(name, "ann", name, 0, 0, 1, [0], ["a.example"], {}, devices=(Device(name, None, 0, 0),))
    evidence = [Evidence("resembles", 1, f"it resembles {like}", (like,))]
    assessment = Assessment("mismatch", risk, [Candidate(like, 0.9)], evidence, severity, name)
    return tracker.find(
        tracker.report("key", "takeover", "ann", flag(session, assessment, early=early), 0, muted=False)
    )


def leads_with(finding):
    assert finding.client == finding.ip == finding.summary
    return finding.client, finding.risk, finding.severity


def test_the_owners_later_false_alarm_does_not_take_the_lead():
    report(tracker := tracking(), "thief", 0.99, "critical")
    finding = report(tracker, "owner", 0.6, "low")
    assert leads_with(finding) == ("thief", 0.99, "critical")
    assert [(one.client, one.risk) for one in finding.flagged] == [("thief", 0.99), ("owner", 0.6)]


def test_a_withdrawn_early_alert_leaves_nothing_of_itself():
    report(tracker := tracking(), "thief", 0.7)
    assert leads_with(report(tracker, "owner", 0.99, "critical", early=True))[0] == "owner"
    tracker.settle("key", "owner", None, 0)
    assert leads_with(tracker.drain()[0][-1]) == ("thief", 0.7, "medium")


def test_a_finding_closes_when_its_last_session_is_ruled_on_or_withdrawn():
    report(tracker := tracking(), "thief", 0.7)
    finding = report(tracker, "owner", 0.99, "critical", early=True)
    assert tracker.rule(finding, Feedback("intruder", session_id="thief"), 5000) == ["thief"]
    assert (tracker.find(finding.id).status, tracker.find(finding.id).updated) == ("open", 0)
    tracker.settle("key", "owner", None, 0)
    assert tracker.find(finding.id).status == "intruder"


def test_a_ruling_on_the_whole_leaves_earlier_rulings_as_they_are():
    report(tracker := tracking(), "thief", 0.7)
    finding_id = report(tracker, "owner", 0.99, "critical").id
    tracker.rule(tracker.find(finding_id), Feedback("user", session_id="owner"), 1)
    assert leads_with(tracker.find(finding_id)) == ("thief", 0.7, "medium")
    assert [tracker.rule(tracker.find(finding_id), Feedback("intruder"), 2) for _ in range(2)] == [["thief"], []]
    assert tracker.rule(tracker.find(finding_id), Feedback("intruder", session_id="owner"), 3) == ["owner"]
    assert [one.ruled_at for one in tracker.find(finding_id).flagged] == [2, 3]


def test_a_flood_of_sessions_is_bounded_and_does_not_push_out_the_worst():
    report(tracker := tracking(), "worst", 0.999)
    for number in range(2 * MOST_SESSIONS):
        finding = report(tracker, f"later{number}", 0.6)
    assert (len(finding.sessions), leads_with(finding)[0]) == (MOST_SESSIONS, "worst")
    assert sum(bool(one.evidence) for one in finding.flagged) == MOST_DETAILED


def test_an_erased_name_leaves_every_session():
    report(tracker := tracking(), "first", 0.6, like="erased")
    finding_id = report(tracker, "second", 0.9).id
    tracker.erase(owner_key("erased"))
    published, writes = tracker.drain()
    assert "erased" not in repr(published) and b"erased" not in writes["findings"][finding_id].value


def test_a_finding_in_format_1_gets_a_session_for_each_id_and_goes_on():
    report(tracker := tracking(), "first", 0.6)
    fields = structs.asdict(report(tracker, "latest", 0.9))
    del fields["flagged"]
    tracker.open["key"] = decode_finding(msgpack.encode(fields))
    finding = report(tracker, "new", 0.7)
    assert (finding.sessions, leads_with(finding)) == (["first", "latest", "new"], ("latest", 0.9, "medium"))

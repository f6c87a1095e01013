import pytest
from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.alerting.risk_scorer import ENROLMENT
from clickprint.models.alerting.risk_state import AccountRiskState
from clickprint.models.identification.paper.model import PaperModel
from clickprint.models.interests.profile import Interests
from clickprint.models.simulation.traffic import START, Traffic
from clickprint.models.time import DAY, HOUR, Calendar
from tests.models.alerting.play import Court, generated, regulars, session

NOW = START + 10 * DAY + 9 * HOUR
STRANGE = [f"strange{number}.example" for number in range(12)]


def enrolled(users=6, client="laptop", **policy):
    court, history = Court(**policy), regulars(users, 10, seed=1, sites=(3, 6))
    for one in history:
        court.judge(replace(one, client=client))
    usual = [page for one in history if one.user == "u0" for page in one.pages][:12]
    return court, usual


def counts(risk_state):
    return risk_state.learned, risk_state.held_count, risk_state.refused


def test_an_account_is_judged_once_it_is_enrolled():
    court = Court()
    judged = [court.judge(one) for one in regulars(1, 4)]
    assert [one.verdict for one in judged] == ["enrolling"] * ENROLMENT + ["match"] * (8 - ENROLMENT)
    assert [one.risk is None for one in judged] == [True] * ENROLMENT + [False] * (8 - ENROLMENT)


@pytest.mark.parametrize("users", [1, 2, 6, 120])
def test_plain_cases_are_plain(users):
    court, usual = enrolled(users)
    own, other = (court.judge(session(None, NOW, pages, "kiosk")) for pages in (usual, STRANGE))
    assert (own.verdict, own.candidates[0].user, other.verdict) == ("identified", "u0", "unknown")
    assert court.judge(session("u0", NOW, usual, "laptop")).risk < 0.2
    judged = court.judge(session("u0", NOW + HOUR, STRANGE, "laptop"))
    assert judged.verdict == "mismatch" and judged.risk > 0.8 and judged.severity in ("high", "critical")


def test_an_anonymous_session_changes_nothing():
    court, usual = enrolled()
    court.scorer.drain()
    before = court.scorer.calibration()
    court.judge(session(None, NOW, usual, "kiosk"))
    assert court.scorer.drain() == {} and court.scorer.calibration() == before


def test_an_alerted_session_is_held_until_the_hold_has_passed():
    court, usual = enrolled(hold=2 * DAY)
    court.judge(session("u0", NOW, STRANGE, "laptop"))
    court.judge(session("u0", NOW + DAY, usual, "laptop"))
    assert counts(court.dossiers["u0"]) == (21, 1, 0) and not any(court.memory.familiar("u0", STRANGE))
    court.judge(session("u0", NOW + 3 * DAY, usual, "laptop"))
    assert counts(court.dossiers["u0"]) == (23, 0, 0) and all(court.memory.familiar("u0", STRANGE))


def test_it_was_the_user():
    court, _ = enrolled()
    risk_state, odd = court.dossiers["u0"], session("u0", NOW, STRANGE, "new")
    court.judge(odd)
    for _ in range(2):
        court.scorer.mark_owner("u0", risk_state, [odd.id])
        assert counts(risk_state) == (21, 0, 0) and risk_state.risk < 0.5
    assert court.judge(session("u0", NOW + HOUR, STRANGE, "new")).verdict == "match"


def test_it_was_an_intruder():
    court, usual = enrolled()
    risk_state, before = court.dossiers["u0"], court.scorer.drain()["u0"]
    theirs = session("u0", NOW, [*usual, "theirs.example"], "new"), session("u0", NOW + HOUR, STRANGE, "new")
    assert [court.judge(one).verdict for one in theirs] == ["match", "mismatch"]
    for _ in range(2):
        court.scorer.mark_intruder("u0", risk_state, [one.id for one in theirs])
        assert counts(risk_state) == (20, 0, 2)
    assert court.scorer.drain()["u0"] == before and len(risk_state.devices.known) == 1


def test_a_flood_of_alerts_is_counted_and_bounded():
    court, _ = enrolled()
    for number in range(60):
        court.judge(session("u0", NOW + number * HOUR, [f"x{number}-{page}.example" for page in range(300)], "new"))
    risk_state = court.dossiers["u0"]
    assert sum(counts(risk_state)) == 80 and risk_state.learned == 20 and len(msgpack.encode(risk_state)) < 25_000


def test_a_glance_alerts_only_on_what_is_plainly_wrong():
    court, usual = enrolled()
    risk_state = court.dossiers["u0"]
    court.scorer.drain()
    before = msgpack.encode(risk_state), court.scorer.calibration()
    assert court.score_open_session(session("u0", NOW, usual, "laptop")) is None
    assert (msgpack.encode(risk_state), court.scorer.calibration()) == before
    assert court.score_open_session(session("u0", NOW, STRANGE[:6], "new")).verdict == "mismatch"
    assert court.scorer.drain() == {} and counts(risk_state) == (20, 0, 0)


def test_an_early_alert_spends_the_budget_even_if_the_session_turns_out_well():
    levels = []
    for early in False, True:
        court, usual = enrolled()
        for number in range(40):
            start = NOW + number * 3 * HOUR
            assert not early or number % 10 or court.score_open_session(session("u0", start, STRANGE, "laptop"))
            assert court.judge(session("u0", start, usual, "laptop")).verdict == "match"
        levels.append(court.judge(session("u0", NOW + 6 * DAY, STRANGE, "laptop")).risk)
    assert levels[1] < levels[0]


def test_a_new_laptop_alone_is_no_alert_but_adds_to_odd_behaviour():
    risks = {}
    for client in "laptop", "new":
        court, usual = enrolled()
        fields = {"ip": "192.0.2.1", "user_agent": "Browser/1"}
        for day in range(4):
            court.judge(session("u0", NOW + day * DAY, usual, "laptop", **fields))
        if client == "new":
            fields = {"ip": "203.0.113.9", "user_agent": "Other/1", "alongside": ("laptop",)}
        odd = court.score_open_session(session("u0", NOW + 4 * DAY, STRANGE, client, **fields))
        risks[client] = court.judge(session("u0", NOW + 4 * DAY, usual, client, **fields)).risk, odd.risk
    assert risks["new"][0] == risks["laptop"][0] and risks["new"][1] > risks["laptop"][1]
    assert {"client", "network", "user_agent", "concurrent"} <= {item.kind for item in odd.evidence}


def test_the_owners_sessions_do_not_wash_out_an_intruders():
    court, usual = enrolled()
    first = session("u0", NOW, STRANGE, "new")
    court.judge(first)
    for number in range(1, 13):
        assert court.judge(session("u0", NOW + number * HOUR, usual, "laptop")).risk < 0.2
    assert court.dossiers["u0"].risk > 0.5
    again = court.judge(session("u0", NOW + 14 * HOUR, STRANGE[:3], "newer"))
    assert again.verdict == "mismatch" and (first.id,) in [item.values for item in again.evidence]


def test_an_alert_says_what_was_unusual_and_names_nothing_sensitive():
    court, _ = enrolled()
    interests = Interests()
    for day in range(-30, 0):
        interests.observe(Calendar().day(NOW) + day, ["chess", "health"])
    pages = ["clinic.example", *STRANGE]
    tags = {page: ("health",) if page == "clinic.example" else ("other",) for page in pages}
    judged = court.judge(session("u0", NOW - 6 * HOUR, pages, "laptop", tags=tags), interests)
    found = {item.kind: item for item in judged.evidence}
    assert found["sites"].values == tuple(STRANGE[:5]) and "13 of 13" in judged.summary
    assert [item.weight for item in judged.evidence] == sorted((item.weight for item in judged.evidence), reverse=True)
    assert "chess" in repr(judged) and "clinic" not in repr(judged) and "health" not in repr(judged)


def test_an_alert_says_whom_the_session_resembles():
    court, usual = enrolled()
    judged = court.judge(session("u1", NOW, usual, "laptop"))
    assert judged.verdict == "mismatch" and ("u0",) in [item.values for item in judged.evidence]


def test_a_restart_gives_the_same_answers():
    sessions = [one for one, _ in generated(Traffic(users=12, days=20, anonymous=0.1))]
    court, restarted = Court(), Court()
    for one in sessions[:-150]:
        court.judge(one)
    for user, blob in court.scorer.drain().items():
        restarted.scorer.mirror(user, blob)
        restarted.dossiers[user] = msgpack.decode(msgpack.encode(court.dossiers[user]), type=AccountRiskState)
    restarted.scorer.restore(court.scorer.calibration())
    assert [restarted.judge(one) for one in sessions[-150:]] == [court.judge(one) for one in sessions[-150:]]


def test_a_new_budget_takes_effect_at_a_restart():
    court, strict, lax = enrolled()[0], Court(budget=0.001), Court(budget=0.1)
    blobs = court.scorer.drain()
    for restarted in strict, lax:
        restarted.scorer.mirror("u0", blobs["u0"])
        restarted.scorer.restore(court.scorer.calibration())
        restarted.dossiers["u0"].learned = ENROLMENT
    odd = session("u0", NOW, STRANGE[:2])
    assert strict.judge(odd).risk < lax.judge(odd).risk


def test_a_plain_ranking_gets_verdicts_within_the_budget():
    court = Court(PaperModel("hamming", Calendar()))
    judged = [court.judge(one) for one, _ in generated(Traffic(users=20, days=60, clients=False))][-1500:]
    alerts = [one for one in judged if one.verdict == "mismatch"]
    assert 3 <= len(alerts) <= 40 and all(one.summary.endswith(".") and one.evidence for one in alerts)

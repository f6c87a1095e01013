"""Verdicts and rulings, on the real model and pipeline."""

from random import Random

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.alerting import Policy, RiskScorer
from clickprint.models.alerting.judge import ENROLMENT
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.paper.model import PaperModel
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import START, Takeover, Traffic
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar
from tests.models.alerting.play import Site, generated, regulars, session, tagger

NOW = START + 10 * DAY + 9 * HOUR
STRANGE = [f"strange{number}.example" for number in range(12)]
OWN = {"client": "laptop-u0", "ip": "192.0.0.1", "user_agent": "Browser-u0/1"}
FOREIGN = {"client": "new", "ip": "203.0.113.9", "user_agent": "Other/1"}


def enrolled(users=6, devices=False, **policy):
    site, history = Site(**policy), regulars(users, 10, seed=1, sites=(3, 6))
    for one in history:
        shown = {"client": f"laptop-{one.user}", "ip": f"192.0.{one.user[1:]}.1", "user_agent": f"Browser-{one.user}/1"}
        site.judge(replace(one, **shown) if devices else one)
    usual = [page for one in history if one.user == "u0" for page in one.pages][:12]
    return site, usual


def state(site):
    return site.account("u0").risk_state


def counts(site):
    return state(site).learned, state(site).held_count, state(site).refused


def test_an_account_is_judged_once_it_is_enrolled():
    site = Site()
    judged = [site.judge(one) for one in regulars(1, 4)]
    assert [one.verdict for one in judged] == ["enrolling"] * ENROLMENT + ["match"] * (8 - ENROLMENT)
    assert [one.risk is None for one in judged] == [True] * ENROLMENT + [False] * (8 - ENROLMENT)


@pytest.mark.parametrize("users", [1, 2, 6, 120])
def test_usual_pages_match_and_strange_ones_do_not_among_any_number_of_users(users):
    site, usual = enrolled(users)
    own, other = (site.judge(session(None, NOW, pages, pages[0])) for pages in (usual, STRANGE))
    assert (own.verdict, own.candidates[0].user, other.verdict) == ("identified", "u0", "unknown")
    assert site.judge(session("u0", NOW, usual)).risk < 0.2
    judged = site.judge(session("u0", NOW + HOUR, STRANGE))
    assert judged.verdict == "mismatch" and judged.risk > 0.8 and judged.severity in ("high", "critical")


def test_an_anonymous_session_changes_nothing():
    site, usual = enrolled()
    site.model.drain()
    before = site.scorer.calibration()
    site.judge(session(None, NOW, usual, "kiosk"))
    assert site.model.drain() == {} and site.scorer.calibration() == before


def test_an_alerted_session_is_held_until_the_hold_has_passed():
    site, usual = enrolled(hold=2 * DAY)
    site.judge(session("u0", NOW, STRANGE))
    site.judge(session("u0", NOW + DAY, usual))
    assert counts(site) == (21, 1, 0) and not any(site.model.familiar("u0", STRANGE))
    site.judge(session("u0", NOW + 3 * DAY, usual))
    assert counts(site) == (23, 0, 0) and all(site.model.familiar("u0", STRANGE))


def weakly_alerted(**device):
    """A site where the mildest change of habit that raises an alert has just done so, and that session's pages."""
    for count in range(1, len(STRANGE)):
        site, usual = enrolled(devices=bool(device))
        pages = [*STRANGE[:count], usual[0]]
        if (judged := site.judge(session("u0", NOW, pages, **device))).verdict == "mismatch":
            assert judged.risk < 0.75
            return site, pages
    pytest.fail("Nothing raised an alert.")


def later_verdicts(site, pages, **device):
    return [site.judge(session("u0", NOW + hours * HOUR, pages, **device)).verdict for hours in range(2, 12, 2)]


@pytest.mark.parametrize("device", [{}, OWN], ids=["no devices", "own device"])
def test_a_habit_that_raised_a_weak_alert_stops_alerting_but_is_not_learned(device):
    site, pages = weakly_alerted(**device)
    assert counts(site) == (20, 1, 0) and not any(site.model.familiar("u0", pages[:-1]))
    assert later_verdicts(site, pages, **device)[-2:] == ["match"] * 2


def test_a_weak_alert_on_a_new_cookie_vouches_for_nothing():
    device = OWN | {"client": "new"}
    site, pages = weakly_alerted(**device)
    assert later_verdicts(site, pages, **device) == ["mismatch"] * 5


def test_a_weak_alert_that_is_ruled_an_intruders_vouches_for_nothing():
    site, pages = weakly_alerted()
    site.rule("intruder", "u0", site.id)
    assert later_verdicts(site, pages) == ["mismatch"] * 5


def test_a_strong_alert_goes_on_for_as_long_as_it_is_held():
    site, _ = enrolled()
    site.judge(session("u0", NOW, STRANGE))
    assert later_verdicts(site, STRANGE) == ["mismatch"] * 5


def test_it_was_the_user():
    site, _ = enrolled()
    site.judge(session("u0", NOW, STRANGE))
    for _ in range(2):
        site.rule("user", "u0", site.id)
        assert counts(site) == (21, 0, 0) and state(site).risk < 0.5
    assert site.judge(session("u0", NOW + HOUR, STRANGE)).verdict == "match"


def test_it_was_an_intruder():
    site, usual = enrolled()
    before, ids = site.model.drain()["u0"], []
    for hours, pages, verdict in (0, [*usual, "theirs.example"], "match"), (1, STRANGE, "mismatch"):
        assert site.judge(session("u0", NOW + hours * HOUR, pages)).verdict == verdict
        ids.append(site.id)
    risk = state(site).risk
    for session_id in ids * 2:
        site.rule("intruder", "u0", session_id)
    assert counts(site) == (20, 0, 2) and site.model.drain()["u0"] == before and state(site).risk == risk


@pytest.mark.parametrize("devices", [False, True], ids=["at the owner's machine", "on their own"])
def test_a_confirmed_intruder_is_known_again_and_only_the_owner_ends_it(devices):
    site, usual = enrolled(devices=True, hold=DAY)
    theirs = FOREIGN if devices else OWN
    site.judge(session("u0", NOW, STRANGE, **theirs))
    site.rule("intruder", "u0", site.id)
    for day in 1, 3, 40:
        assert site.judge(session("u0", NOW + day * DAY, STRANGE[:4], **theirs)).verdict == "mismatch"
        assert state(site).compromised and not any(site.model.familiar("u0", STRANGE))
    assert site.judge(session("u0", NOW + 42 * DAY, usual, **OWN)).verdict == "match"
    assert not state(site).compromised and not any(site.model.familiar("u0", STRANGE))


def test_a_confirmed_intruders_device_is_known_even_on_the_owners_pages():
    site, usual = enrolled(devices=True)
    site.judge(session("u0", NOW, STRANGE, **FOREIGN))
    site.rule("intruder", "u0", site.id)
    assert site.judge(session("u0", NOW + DAY, usual, **FOREIGN)).verdict == "mismatch"


def test_a_ruling_takes_out_the_earlier_sessions_that_the_alert_cited():
    site, _ = enrolled()
    assert site.judge(session("u0", NOW, STRANGE[:1])).verdict == "match"
    first = site.id
    judged = site.judge(session("u0", NOW + HOUR, STRANGE))
    assert (first,) in [item.values for item in judged.evidence]
    site.rule("intruder", "u0", site.id)
    assert counts(site) == (20, 0, 2)


def test_a_ruling_never_lowers_the_catch():
    takeovers = tuple(Takeover(f"u{n}", START + (11 + n / 5) * DAY, own_device=n % 2 == 0) for n in range(12))
    sessions = generated(Traffic(users=16, days=15, session_pageviews=8, takeovers=takeovers))
    caught = {}
    for ruling in False, True:
        site, seen = Site(), {}
        site.model.submit = lambda job: None
        for one, owner in sessions:
            judged = site.judge(one)
            if owner != one.user:
                seen.setdefault(one.user, []).append(judged.verdict == "mismatch")
                if ruling and len(seen[one.user]) == 2 and judged.verdict == "mismatch":
                    site.rule("intruder", one.user, site.id)
        caught[ruling] = {user for user, alerts in seen.items() if alerts[2]}
    assert caught[True] >= caught[False] != set()


def test_a_flood_of_alerts_is_counted_and_bounded():
    site, _ = enrolled()
    for number in range(60):
        site.judge(session("u0", NOW + number * 2 * HOUR, [f"x{number}-{page}.example" for page in range(200)], "new"))
    assert sum(counts(site)) == 80 and state(site).learned == 20 and len(msgpack.encode(state(site))) < 25_000


def test_an_early_check_alerts_only_on_what_is_plainly_wrong():
    for pages, alerts in (None, 0), (STRANGE[:6], 1):
        site, usual = enrolled()
        site.model.drain()
        assert len(site.open(session("u0", NOW, pages or usual)).findings) == alerts
        assert site.model.drain() == {} and counts(site) == (20, 0, 0)


def test_an_early_alert_spends_the_budget_even_if_the_session_turns_out_well():
    levels = []
    for early in False, True:
        site, usual = enrolled()
        site.model.submit = lambda job: None
        for number in range(40):
            opening = [f"{number}{page}" for page in STRANGE[:7]] if early and number % 10 == 0 else []
            pages = opening + usual * 20 if opening else usual
            one = session("u0", NOW + number * 3 * HOUR, pages)
            if opening:
                site.open(replace(one, times=one.times[:7], pages=opening))
                assert site.findings[-1].provisional
                one = replace(one, times=one.times[7:], pages=pages[7:])
            site.judge(one)
        levels.append(site.scorer._calibration.alert.level)
    assert levels[1] > levels[0]


def test_new_devices_add_to_odd_behaviour_and_are_named():
    judged = {}
    for name, devices in ("own", OWN), ("foreign", FOREIGN):
        site, _ = enrolled(devices=True)
        judged[name] = site.judge(session("u0", NOW, STRANGE, **devices))
    assert judged["own"].verdict == "mismatch" and judged["foreign"].risk > judged["own"].risk
    kinds = {
        name: {item.kind for item in one.evidence} & {"client", "network", "user_agent"} for name, one in judged.items()
    }
    assert kinds == {"own": set(), "foreign": {"client", "network", "user_agent"}}
    assert [one.ip for one in judged["foreign"].new_devices] == [FOREIGN["ip"]] and not judged["own"].new_devices


@pytest.mark.parametrize("change", [{"client": "new"}, {"ip": "198.51.100.7"}, {"user_agent": "Browser-u0/2"}])
def test_cleared_cookies_a_new_network_or_an_update_alone_is_no_alert(change):
    site, usual = enrolled(devices=True)
    assert site.judge(session("u0", NOW, usual, **OWN | change)).verdict == "match"


def test_the_owners_sessions_do_not_wash_out_an_intruders():
    site, usual = enrolled(devices=True)
    site.judge(session("u0", NOW, STRANGE, **FOREIGN))
    first = site.id
    for number in range(1, 13):
        assert site.judge(session("u0", NOW + number * HOUR, usual, **OWN)).risk < 0.2
    assert state(site).risk > 0.5
    again = site.judge(session("u0", NOW + 14 * HOUR, STRANGE[:3], **FOREIGN | {"client": "newer"}))
    assert again.verdict == "mismatch" and (first,) in [item.values for item in again.evidence]


def test_an_older_session_leaves_the_current_risk_alone():
    site, usual = enrolled()
    site.judge(session("u0", NOW, usual))
    risk = state(site).risk
    assert site.judge(session("u0", START - 5 * DAY, STRANGE)).verdict == "mismatch" and state(site).risk == risk


def test_an_alert_says_what_was_unusual_and_names_nothing_sensitive():
    site, _ = enrolled()
    for day in range(-30, 0):
        site.account("u0").interests.observe(Calendar().day(NOW) + day, ["chess", "health"])
    pages = ["clinic.example", *STRANGE]
    tags = {page: ("health",) if page == "clinic.example" else ("other",) for page in pages}
    judged = site.judge(session("u0", NOW - 6 * HOUR, pages, tags=tags))
    found = {item.kind: item for item in judged.evidence}
    assert found["sites"].values == tuple(STRANGE[:5]) and "13 of 13" in judged.summary
    assert [item.weight for item in judged.evidence] == sorted((item.weight for item in judged.evidence), reverse=True)
    assert "chess" in repr(judged) and "clinic" not in repr(judged) and "health" not in repr(judged)


def test_an_alert_says_whom_the_session_resembles():
    site, usual = enrolled()
    judged = site.judge(session("u1", NOW, usual))
    assert judged.verdict == "mismatch" and ("u0",) in [item.values for item in judged.evidence]


def test_a_new_budget_takes_effect_at_a_restart():
    risks = []
    for budget in 0.001, 0.1:
        site, _ = enrolled()
        site.scorer.policy = Policy(budget=budget)
        site.scorer.restore(site.scorer.calibration())
        risks.append(site.judge(session("u0", NOW, STRANGE[:2])).risk)
    assert risks[0] < risks[1]


def replay(log, model):
    run = Replay(PipelineConfig(), RiskScorer(model, Policy(), tagger(), Calendar()), wall=0).run([log])
    return [pair for out in run for pair in out.identifications]


def test_light_users_do_not_hide_a_takeover_among_regulars():
    rng, sessions = Random(0), regulars(25, 12, seed=2)
    for user in range(600):
        for _ in range(rng.randint(1, 8)):
            pages = [f"common{rng.randrange(7)}.example" for _ in range(rng.randint(1, 3))]
            sessions.append(session(f"light{user}", START + rng.randrange(12 * DAY), pages))
    last = {one.user: one for one in sessions}
    taken = START + 12 * DAY + 9 * HOUR
    sessions += [session(f"u{n}", taken + n * MINUTE, last[f"u{n + 1}"].pages) for n in range(24)]
    log = [Pageview(time, page, one.user) for one in sessions for time, page in zip(one.times, one.pages, strict=True)]
    judged = replay(sorted(log, key=lambda one: one.time), Ensemble(Calendar()))
    assert sum(one.verdict == "mismatch" for closed, one in judged if closed.start >= taken) >= 23


def test_a_plain_ranking_gets_verdicts_within_the_budget():
    judged = replay(list(Traffic(users=20, days=60, clients=False).pageviews()), PaperModel("hamming", Calendar()))
    alerts = [one for _, one in judged[-1500:] if one.verdict == "mismatch"]
    assert 3 <= len(alerts) <= 40 and all(one.summary.endswith(".") and one.evidence for one in alerts)

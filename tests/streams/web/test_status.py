import gzip

from clickprint.models.sessions.watermark import Source, Watermark
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.stores.recent import Tally, note_input
from clickprint.streams.web.diagnosis import Situation, diagnose
from tests.streams.web.feeds import breaks_and_mends, problems
from tests.streams.web.running import NOW, pageview

ON_KAFKA = Settings(kafka="127.0.0.1:9092", webhook="http://127.0.0.1:9000")
JUDGING = {"accepted": 900, "verdict:match": 40}


def first_reason(client):
    return client.get("/v1/status")["reasons"][0]


def reasons(*checkpoints, **more):
    return {one.kind: one.detail for one in diagnose(Situation(ON_KAFKA, NOW, list(checkpoints), **more))}


def checkpoint(**more):
    return Checkpoint(**{"totals": JUDGING, "updated": NOW, "last_event": NOW} | more)


def test_the_answer_follows_a_new_deployment_step_by_step(start):
    client = start(ignore_users=("robot",))
    assert first_reason(client)["kind"] == "no_events"
    client.send([pageview("robot")])
    assert first_reason(client)["kind"] == "all_skipped"
    client.ask("POST", "/v1/pageviews", [{"user": "ada", "url": "news.example"}] * 30)
    assert first_reason(client)["kind"] == "mostly_rejected" and "no_time" in first_reason(client)["detail"]
    client.send([pageview(None, 300, client="kiosk")] * 60)
    assert first_reason(client)["kind"] == "sessions_open" and "32m" in first_reason(client)["detail"]
    client.send([pageview("ada", 200)])
    assert first_reason(client)["kind"] == "no_claims"
    client.send([pageview("ada", 100)])
    assert first_reason(client)["kind"] == "enrolling"
    status = client.get("/v1/status")
    assert status["events"] == {"accepted": 62, "skipped": {"input": 1}, "rejected": {"no_time": 30}}
    assert status["sessions"] == {"open": 1, "closed": {"unknown": 1, "enrolling": 1}}


def test_shadow_mode_is_told_and_no_secret_is(resume):
    client = resume(shadow=True, webhook="http://127.0.0.1:9/hunter2")
    assert [one["kind"] for one in client.get("/v1/status")["reasons"]] == ["shadow", "alerting"]
    assert b"hunter2" not in client.ask("GET", "/v1/status").body


def test_status_answers_while_the_store_does_not(empty, monkeypatch):
    def fail():
        raise StoreUnavailable("The store is away.")

    monkeypatch.setattr(empty.service.queries, "checkpoints", fail)
    status = empty.get("/v1/status")
    assert not status["ready"] and [one["detail"] for one in status["reasons"]] == ["The store is away."]


def test_a_healthy_service_is_simply_within_budget():
    assert reasons(checkpoint(), checkpoint()) == {
        "within_budget": "The latest 80 judged sessions all looked like their user. "
        "The false-alert budget is 1% of sessions."
    }


def test_the_source_that_holds_event_time_back_is_named():
    sources = {"pageviews-0": Source(progress=NOW, drained_since=NOW), "pageviews-1": Source(progress=NOW - 3 * DAY)}
    found = reasons(checkpoint(open_sessions=5, clock=Watermark(NOW - 3 * DAY, sources)))
    assert "3 days by the source pageviews-1" in found["held_back"]


def test_silence_lost_partitions_and_a_failing_webhook_are_told_gravest_first():
    silent = checkpoint(last_event=NOW - 5 * HOUR)
    found = reasons(silent, checkpoint(last_event=0, updated=NOW - 10 * MINUTE), delivery_problem="It answers 500.")
    assert list(found) == ["untended", "delivery_failing", "quiet", "within_budget"]
    assert "1 of 2 partitions" in found["untended"] and "5 hours" in found["quiet"]


def test_another_workers_rejections_are_told_with_a_remedy():
    found = reasons(checkpoint(recent=[Tally(NOW, 12, {"accepted": 3, "rejected:no_url": 9})]))
    assert list(found) == ["mostly_rejected"] and "most as no_url. Name the URL's field" in found["mostly_rejected"]


def test_rejections_that_all_land_on_one_partition_are_weighed_against_the_whole_batch():
    home = checkpoint(recent=[Tally(NOW, 40, {"accepted": 10, "rejected:no_url": 30})])
    assert "mostly_rejected" not in reasons(home, *[checkpoint(recent=[Tally(NOW - 9, 10, {"accepted": 10})])] * 7)


def test_an_old_alarm_of_this_worker_does_not_outlast_a_repair_through_another():
    recent = [Tally(NOW - MINUTE, 500, {"rejected:bad_json": 500}), Tally(NOW, 30, {"accepted": 30})]
    assert "mostly_rejected" not in reasons(checkpoint(recent=recent), input_problem="Most are bad_json.")


def test_users_whose_names_have_changed_show_as_enrolling_however_many_were_judged_before():
    recent = []
    for step in range(3000):
        note_input(recent, {"accepted": 9, "verdict:match" if step < 2700 else "verdict:enrolling": 1}, NOW)
    assert "enrolling" in reasons(checkpoint(recent=recent))


def test_a_feed_that_works_breaks_in_each_way_and_is_mended(start):
    client = start(ignore_users=("robot",))
    breaks_and_mends(client, client)


def test_a_mostly_anonymous_site_is_not_taken_for_a_broken_feed(empty):
    for minute in range(25, 0, -1):
        empty.send([pageview(None, minute, f"a{n}.example", client=f"visitor{n}") for n in range(95)])
        assert problems(empty) == []
        empty.send([pageview(f"u{n}", minute) for n in range(5)])
    assert problems(empty) == []


def test_a_refused_body_is_the_one_cause_and_not_that_nothing_has_arrived(start):
    client, admin = start(token="secret"), {"Authorization": "Bearer secret"}
    for body, headers, status in (b"{}", {}, 401), (b"", admin, 400), (gzip.compress(b" " * 9_000_000), admin, 413):
        error = client.ask("POST", "/v1/pageviews", body, headers).json["error"]
        found = client.ask("GET", "/v1/status", headers=admin).json
        [problem] = [one for one in found["reasons"] if one["level"] == "problem"]
        assert problem["kind"] == "requests_refused" and f"status {status}. {error}" in problem["detail"]
    assert found["refused_requests"] == {"401": 1, "400": 1, "413": 1}

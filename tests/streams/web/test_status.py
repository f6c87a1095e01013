from clickprint.models.sessions.watermark import Source, Watermark
from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import StoreUnavailable
from clickprint.streams.stores.checkpoint import Checkpoint
from clickprint.streams.web.diagnosis import Situation, diagnose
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
        "within_budget": "Every judged session (80) looked like its user. The false-alert budget is 1% of sessions."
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


def test_another_workers_rejections_show_in_the_totals():
    assert "most as late" in reasons(checkpoint(totals={"accepted": 3, "rejected:late": 9}))["mostly_rejected"]

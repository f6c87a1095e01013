"""Every metric, in one catalogue. No label holds a user, a client or a site."""

from collections.abc import Collection, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from clickprint.models.alerting.records import Severity, Verdict
from clickprint.models.interests.classes import PATTERNS
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Ruling
from clickprint.models.time import SECOND
from clickprint.streams.inputs.limits import Reason
from clickprint.streams.stores.checkpoint import Checkpoint

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_RISKS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)


class Metrics:
    """One worker's metrics. A gauge covers the partitions that the worker holds, so sum it over workers."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge, histogram = self._counter, self._gauge, self._histogram

        outcomes, skips = ("accepted", "skipped", "rejected"), ("input", "repeat", "enrolled", "erased", "background")
        self.events = counter("events", "Input events, by what became of them.", outcome=outcomes)
        self.rejected = counter("rejected_events", "Rejected events.", reason=get_args(Reason))
        self.skipped = counter("skipped_events", "Skipped events.", reason=skips)
        self.consumer_lag = gauge("consumer_lag_records", "Records of the input topic that are not yet in the store.")
        self.event_time_lag = gauge("event_time_lag_seconds", "How far the slowest event time is behind the clock.")
        self.rewinds = counter("intake_rewinds", "Times that intake went back to what the store has.")
        self.unreadable_packs = counter("unreadable_packs", "Records of the packed topic that could not be read.")
        self.partitions = gauge("partitions", "Partitions that the worker holds.")
        self.open_sessions = gauge("open_sessions", "Open sessions.")

        self.sessions = counter("sessions", "Closed sessions.", verdict=get_args(Verdict))
        self.revised = counter("revised_sessions", "Identifications published again, with late events added.")
        self.risk = histogram("session_risk", "The risk of judged sessions.", _RISKS)
        self.claims = counter("claims", "Judged claims, by whether the first candidate agreed.", agreed=("yes", "no"))
        self.users = gauge("known_users", "Users whom the worker can name: at most --named-users.")
        self.findings = counter("findings", "New findings.", severity=get_args(Severity))
        self.early_alerts = counter("early_alerts", "Alerts raised on a session that was still open.")
        self.open_findings = gauge("open_findings", "Open findings.")
        self.budget = gauge("alert_budget_ratio", "The false-alert budget, as a share of judged sessions.")
        self.feedback = counter("feedback", "Rulings by analysts.", ruling=get_args(Ruling))
        self.decisions = counter("decisions", "Answers of /v1/assess.", decision=("allow", "challenge", "deny"))
        self.interests = gauge("interests", "Pairs of a user and a tag.", pattern=PATTERNS)

        self.store_up = gauge("store_up", "1 if the last use of the store succeeded, else 0.")
        self.store_errors = counter("store_errors", "Failed steps.", kind=("unavailable", "fenced"))
        self.commit_seconds = histogram("store_commit_duration_seconds", "The time to commit a step.")
        self.step_seconds = histogram("step_duration_seconds", "The time of a step, its commit included.")
        self.pipeline_seconds = histogram("pipeline_duration_seconds", "From reading events to committing them.")
        self.deliveries = counter("deliveries", "Webhook attempts.", outcome=("delivered", "failed", "abandoned"))
        self.pending_deliveries = gauge("pending_deliveries", "Alerts that wait for the webhook.")
        self.delivery_seconds = histogram("delivery_duration_seconds", "The time of a webhook attempt.")
        self.requests = counter("http_requests", "HTTP requests.", route=(), code=())
        self.request_seconds = histogram("http_request_duration_seconds", "The time to answer a request.")

    def count(self, out: Outputs) -> None:
        """Add the outputs of a committed step to the counters."""
        labelled = {
            "rejected": self.rejected,
            "skipped": self.skipped,
            "verdict": self.sessions,
            "finding": self.findings,
            "feedback": self.feedback,
        }
        for name, count in out.counts.items():
            kind, _, label = name.partition(":")
            if kind in labelled:
                labelled[kind].labels(label).inc(count)
            if kind in ("accepted", "skipped", "rejected"):
                self.events.labels(kind).inc(count)
        self.early_alerts.inc(out.counts["early"])
        self.revised.inc(out.counts["revised"])
        judged = agreed = 0
        for session, assessment in out.identifications:
            if assessment.risk is not None and session.user is not None:
                self.risk.observe(assessment.risk)
                judged += 1
                agreed += bool(assessment.candidates) and assessment.candidates[0].user == session.user
        if judged:
            self.claims.labels("yes").inc(agreed)
            self.claims.labels("no").inc(judged - agreed)

    def show(self, checkpoints: Mapping[int, Checkpoint], users: int, wall: int) -> None:
        """Set the gauges from the partitions that the worker holds."""
        self.partitions.set(len(checkpoints))
        self.users.set(users)
        self.open_sessions.set(sum(checkpoint.open_sessions for checkpoint in checkpoints.values()))
        self.open_findings.set(sum(checkpoint.open_findings for checkpoint in checkpoints.values()))
        slowest = min(
            (checkpoint.clock.now for checkpoint in checkpoints.values() if checkpoint.clock.now), default=wall
        )
        self.event_time_lag.set((wall - slowest) / SECOND)
        for pattern in PATTERNS:
            self.interests.labels(pattern).set(
                sum(checkpoint.totals.get("pattern:" + pattern, 0) for checkpoint in checkpoints.values())
            )

    def _counter(self, name: str, text: str, **labels: Collection[str]) -> Counter:
        counter = Counter(f"clickprint_{name}", text, list(labels), registry=self.registry)
        for value in next(iter(labels.values()), ()):
            counter.labels(value)  # A series that starts at 0 gives a rate from its first event.
        return counter

    def _gauge(self, name: str, text: str, **labels: Collection[str]) -> Gauge:
        return Gauge(f"clickprint_{name}", text, list(labels), registry=self.registry)

    def _histogram(self, name: str, text: str, buckets: tuple[float, ...] = _SECONDS) -> Histogram:
        return Histogram(f"clickprint_{name}", text, buckets=buckets, registry=self.registry)

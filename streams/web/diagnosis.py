"""Why has nothing fired? Each rule looks at one stage of the pipeline, and says what it finds in a sentence."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from clickprint.models.alerting.risk_scorer import ENROLMENT
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND
from clickprint.streams.config.flags import show_duration
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.checkpoint import Checkpoint

QUIET_AFTER = 15 * MINUTE
UNTENDED_AFTER = 2 * MINUTE
HELD_BACK_BY = 30 * MINUTE

_LEVELS = ("problem", "notice", "fine")


class Reason(Struct, frozen=True):
    """One line of the status page's diagnosis."""

    kind: str
    level: Literal["problem", "notice", "fine"]
    detail: str


class Situation(Struct, frozen=True):
    """`checkpoints` speak for all workers, and the three problems for the one that was asked."""

    settings: Settings
    now: int
    checkpoints: list[Checkpoint]
    problem: str | None = None
    input_problem: str | None = None
    delivery_problem: str | None = None

    def totals(self, kind: str) -> Counter[str]:
        """The counts named `kind` or `kind:label`, by label."""
        found: Counter[str] = Counter()
        for checkpoint in self.checkpoints:
            for name, count in checkpoint.totals.items():
                if (parts := name.partition(":"))[0] == kind:
                    found[parts[2]] += count
        return +found


def diagnose(situation: Situation) -> list[Reason]:
    """The gravest first. There is always one."""
    rules = (_workers, _input, _event_time, _judging, _delivery) if situation.checkpoints else (_workers,)
    return sorted((reason for rule in rules for reason in rule(situation)), key=lambda one: _LEVELS.index(one.level))


def _workers(situation: Situation) -> Iterator[Reason]:
    untended = [
        checkpoint for checkpoint in situation.checkpoints if 0 < checkpoint.updated < situation.now - UNTENDED_AFTER
    ]
    if situation.problem:
        yield Reason("not_ready", "problem", situation.problem)
    elif untended and situation.settings.kafka:
        since = _roughly(situation.now - min(checkpoint.updated for checkpoint in untended))
        detail = f"No worker has written {len(untended)} of {len(situation.checkpoints)} partitions for up to {since}."
        yield Reason("untended", "problem", f"{detail} Their users are not judged: check the workers' logs.")


def _input(situation: Situation) -> Iterator[Reason]:
    accepted, skipped, rejected = (situation.totals(kind).total() for kind in ("accepted", "skipped", "rejected"))
    if situation.input_problem:
        yield Reason("mostly_rejected", "problem", situation.input_problem)
    elif rejected > accepted:
        [(cause, _)] = situation.totals("rejected").most_common(1)
        detail = f"{rejected:,} of {accepted + skipped + rejected:,} events were rejected, most as {cause}."
        yield Reason("mostly_rejected", "problem", f"{detail} The rejected stream says why for each.")
    elif skipped and not accepted:
        detail = "Every event was skipped: it is no pageview, is ignored, or was already enrolled or erased."
        yield Reason("all_skipped", "problem", detail)
    elif not accepted:
        where = f"the topic {situation.settings.topic} or " if situation.settings.kafka else ""
        yield Reason("no_events", "problem", f"No event has arrived. Send some to {where}POST /v1/pageviews.")
    elif (silence := situation.now - max(checkpoint.last_event for checkpoint in situation.checkpoints)) > QUIET_AFTER:
        yield Reason("quiet", "notice", f"No event has arrived for {_roughly(silence)}.")


def _event_time(situation: Situation) -> Iterator[Reason]:
    for clock in (checkpoint.clock for checkpoint in situation.checkpoints if checkpoint.open_sessions):
        furthest = max((source.progress for source in clock.sources.values()), default=0)
        holding = {name: source for name, source in clock.sources.items() if not source.drained_since}
        if holding and furthest - clock.now > HELD_BACK_BY:
            name = min(holding, key=lambda name: holding[name].progress)
            by = f" {_roughly(furthest - clock.now)}" if clock.now else ""
            detail = f"Event time is held back{by} by the source {name}, which is not yet read to its end."
            yield Reason("held_back", "notice", f"{detail} Sessions close as it catches up.")
            return


def _judging(situation: Situation) -> Iterator[Reason]:
    settings, verdicts = situation.settings, situation.totals("verdict")
    judged, enrolling = verdicts["match"] + verdicts["mismatch"], verdicts["enrolling"]
    if not verdicts and situation.totals("accepted"):
        detail = f"No session has closed yet, and {sum(one.open_sessions for one in situation.checkpoints):,} are open."
        wait = show_duration(settings.gap + settings.grace)
        yield Reason("sessions_open", "notice", f"{detail} One gets its verdict {wait} after its last pageview.")
    if verdicts and not judged and not enrolling:
        detail = "No closed session claims a user, so there is no account to judge."
        yield Reason("no_claims", "problem", f"{detail} If the events hold one, name it with --field-map user=FIELD.")
    if enrolling > judged:
        detail = (
            f"Users are still enrolling: {enrolling:,} of {enrolling + judged:,} claimed sessions came too early to be "
            f"judged. A user needs {ENROLMENT} sessions first. To skip the wait, enrol history with clickprint replay."
        )
        yield Reason("enrolling", "notice", detail)
    if judged:
        yield _budget(situation, judged, verdicts["mismatch"])


def _budget(situation: Situation, judged: int, mismatches: int) -> Reason:
    settings = situation.settings
    daily = settings.findings_per_day
    budget = f"{daily:g} findings a day for each worker" if daily else f"{settings.budget * 100:g}% of sessions"
    if not mismatches:
        detail = f"Every judged session ({judged:,}) looked like its user. The false-alert budget is {budget}."
        return Reason("within_budget", "fine", detail)
    detail = f"{mismatches:,} of {judged:,} judged sessions ({mismatches / judged:.1%}) did not look like their user."
    return Reason("alerting", "fine", f"{detail} The false-alert budget is {budget}.")


def _delivery(situation: Situation) -> Iterator[Reason]:
    settings = situation.settings
    if situation.delivery_problem:
        yield Reason("delivery_failing", "problem", situation.delivery_problem)
    if settings.shadow:
        yield Reason(
            "shadow", "notice", "Shadow mode is on: findings are shown here, but none is published or delivered."
        )
    elif not settings.webhook:
        where = f"the topic {settings.topic_prefix}.alerts" if settings.kafka else "alerts.jsonl in the state folder"
        yield Reason("no_webhook", "fine", f"Alerts are written to {where}. To have them posted too, set --webhook.")


def _roughly(duration: int) -> str:
    """
    >>> _roughly(95 * MINUTE), _roughly(50 * HOUR)
    ('95 minutes', '2 days')
    """
    units = {"days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": SECOND}
    name = next((name for name, size in units.items() if duration >= 2 * size), "seconds")
    return f"{duration // units[name]:,} {name}"

"""Each rule looks at one stage of the pipeline, and says what it finds in a sentence."""

from collections import Counter
from collections.abc import Iterator

from clickprint.models.time import MINUTE
from clickprint.streams.config.flags import show_duration
from clickprint.streams.web.diagnosis.feed import judge_feed
from clickprint.streams.web.diagnosis.situation import Reason, Situation, roughly

UNTENDED_AFTER = 2 * MINUTE
HELD_BACK_BY = 30 * MINUTE
LATEST_SESSIONS = 200
"""At least so many claimed sessions, if there are so many, are looked at."""

_LEVELS = ("problem", "notice", "fine")


def diagnose(situation: Situation) -> list[Reason]:
    """The reasons that the status page gives, the gravest first. There is always at least one."""
    reasons = list(_workers(situation))
    if situation.checkpoints:
        reasons += (feed := list(judge_feed(situation)))
        if not any(reason.level == "problem" for reason in feed):  # A broken feed is the one cause of all that follows.
            reasons += [*_event_time(situation), *_judging(situation)]
        reasons += _delivery(situation)
    return sorted(reasons, key=lambda one: _LEVELS.index(one.level))


def _workers(situation: Situation) -> Iterator[Reason]:
    untended = [
        checkpoint for checkpoint in situation.checkpoints if 0 < checkpoint.updated < situation.now - UNTENDED_AFTER
    ]
    if situation.problem:
        yield Reason("not_ready", "problem", situation.problem)
    elif untended and situation.settings.kafka:
        since = roughly(situation.now - min(checkpoint.updated for checkpoint in untended))
        detail = f"No worker has written {len(untended)} of {len(situation.checkpoints)} partitions for up to {since}."
        yield Reason("untended", "problem", f"{detail} Their users are not judged: check the workers' logs.")


def _event_time(situation: Situation) -> Iterator[Reason]:
    for clock in (checkpoint.clock for checkpoint in situation.checkpoints if checkpoint.open_sessions):
        furthest = max((source.progress for source in clock.sources.values()), default=0)
        holding = {name: source for name, source in clock.sources.items() if not source.drained_since}
        if holding and furthest - clock.now > HELD_BACK_BY:
            name = min(holding, key=lambda name: holding[name].progress)
            by = f" {roughly(furthest - clock.now)}" if clock.now else ""
            detail = f"Event time is held back{by} by the source {name}, which is not yet read to its end."
            yield Reason("held_back", "notice", f"{detail} Sessions close as it catches up.")
            return


def _judging(situation: Situation) -> Iterator[Reason]:
    settings, verdicts = situation.settings, _latest_verdicts(situation)
    judged, enrolling = verdicts["match"] + verdicts["mismatch"], verdicts["enrolling"]
    if not judged and not enrolling and situation.totals("accepted"):
        still_open = sum(one.open_sessions for one in situation.checkpoints)
        detail = f"No {'claimed ' if verdicts else ''}session has closed yet, and {still_open:,} are open."
        wait = show_duration(settings.gap + settings.grace)
        yield Reason("sessions_open", "notice", f"{detail} One gets its verdict {wait} after its last pageview.")
    if enrolling > judged:
        detail = (
            f"Users are still enrolling: {enrolling:,} of the latest {enrolling + judged:,} claimed sessions were "
            "an account's first, which is not judged. To skip the wait, enrol history with "
            "clickprint replay. If they were enrolled, check whether the log now spells their names otherwise."
        )
        yield Reason("enrolling", "notice", detail)
    if judged:
        yield _budget(situation, judged, verdicts["mismatch"])


def _latest_verdicts(situation: Situation) -> Counter[str]:
    """The totals stand in until a claimed session has been tallied, as in a store that was just upgraded."""
    verdicts: Counter[str] = Counter()
    for tally in situation.tallies("sessions"):
        if verdicts.total() < LATEST_SESSIONS:
            verdicts.update({name.removeprefix("verdict:"): count for name, count in tally.counts.items()})
    return verdicts or situation.totals("verdict")


def _budget(situation: Situation, judged: int, mismatches: int) -> Reason:
    settings = situation.settings
    daily = settings.findings_per_day
    budget = f"{daily:g} findings a day for each worker" if daily else f"{settings.budget * 100:g}% of sessions"
    if not mismatches:
        detail = (
            f"The latest {judged:,} judged sessions all looked like their user. The false-alert budget is {budget}."
        )
        return Reason("within_budget", "fine", detail)
    detail = f"{mismatches:,} of the latest {judged:,} judged sessions ({mismatches / judged:.1%}) did not look like"
    return Reason("alerting", "fine", f"{detail} their user. The false-alert budget is {budget}.")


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

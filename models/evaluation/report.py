"""How well clickprint would work on a labelled log. The result names no user."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from clickprint.models.alerting.risk_scorer import RiskScorer
from clickprint.models.errors import ClickprintError
from clickprint.models.evaluation.ages import AgeBand, measure_ages
from clickprint.models.evaluation.device_rule import compare_with_rule
from clickprint.models.evaluation.identification import IdentificationAccuracy, measure_naming
from clickprint.models.evaluation.incidents import IncidentOutcome, KnownIncident, match_incidents
from clickprint.models.evaluation.operation import Operation, measure_operation
from clickprint.models.evaluation.replays import Judged, replay_sessions, without_device
from clickprint.models.evaluation.takeovers import Detection, measure_detection
from clickprint.models.findings.records import Finding
from clickprint.models.pipeline.config import PipelineConfig
from clickprint.models.pipeline.replay import Replay
from clickprint.models.records import Pageview, Session
from clickprint.models.time import DAY, MINUTE, stretches

FEWEST_USERS = 3
FEWEST_SESSIONS = 20
FEWEST_RETURNING = 100  # A log is also large enough with this many users who have a second session.


class Evaluation(Struct):
    """`users_compared` have enough sessions for `naming`. `takeovers` is by behaviour alone.

    `takeovers_with_devices` shows each session's client, address and user agent, if the log has any.
    `polling` has the hosts and pages that were left out as background polling. The sessions of `incidents` count in
    no other figure, apart from the totals.
    """

    pageviews: int
    claimed_sessions: int
    anonymous_sessions: int
    users: int
    users_compared: int
    budget: float | None
    naming: list[IdentificationAccuracy]
    takeovers: Detection | None
    takeovers_with_devices: Detection | None
    operation: Operation
    ages: list[AgeBand] = []
    incidents: list[IncidentOutcome] = []
    polling: list[str] = []


class _Log(Struct):
    """A log replayed as it is. `claimed` is in order of the sessions' end."""

    claimed: list[Judged]
    findings: list[Finding]
    pageviews: int
    anonymous: int
    polling: list[str]


def evaluate(
    batches: Iterable[list[Pageview]],
    config: PipelineConfig,
    new_scorer: Callable[[], RiskScorer],
    announce: Callable[[str], object] = lambda stage: None,
    incidents: Sequence[KnownIncident] = (),
) -> Evaluation:
    """Measure accuracy on a log, whose `batches` are in time order.

    Every replay gets a scorer from `new_scorer`, which fits itself as the service's does. `announce` is called as each
    stage begins, and `incidents` are takeovers that are known to be in the log.

    Raises ClickprintError if the log is too small.
    """
    announce("Replaying the log")
    config, scorer = replace(config, watchlist=frozenset(), shadow=False), new_scorer()
    log = _replay_log(batches, config, scorer)
    with_rule = list(compare_with_rule(log.claimed))
    flagged = {session_id for one in log.findings for session_id in one.sessions}
    outcomes, intruded = match_incidents(incidents, with_rule, flagged)
    genuine = [one for one in with_rule if one.session.id not in intruded]
    sessions = [one.session for one in genuine]

    histories: dict[str, list[Session]] = defaultdict(list)
    for session in sorted(sessions, key=attrgetter("start")):
        histories[str(session.user)].append(session)
    compared = {user: history for user, history in histories.items() if len(history) >= FEWEST_SESSIONS}
    counts = sorted(map(len, histories.values()), reverse=True)
    if len(compared) < FEWEST_USERS and sum(count > 1 for count in counts) < FEWEST_RETURNING:
        raise ClickprintError(_too_little(counts, log.anonymous, config.gap))

    announce("Comparing the methods")
    naming = measure_naming(compared, config, new_scorer()) if len(compared) >= FEWEST_USERS else []
    announce("Planting takeovers")

    def replay(some: list[Session]) -> list[Judged]:
        return replay_sessions(some, config, new_scorer())

    bare, with_devices = [without_device(session) for session in sessions], None
    if bare != sessions:
        with_devices = measure_detection(sessions, replay, config.gap)
        bare = [session for session, _ in replay(bare)]  # With no clients, a user's sessions that touch are one.
    takeovers = measure_detection(bare, replay, config.gap)
    announce("Planting takeovers by account age")
    false_findings = [one for one in log.findings if intruded.isdisjoint(one.sessions)]
    return Evaluation(
        pageviews=log.pageviews,
        claimed_sessions=len(log.claimed),
        anonymous_sessions=log.anonymous,
        users=len({session.user for session, _ in log.claimed}),
        users_compared=len(compared),
        budget=scorer.policy.budget if scorer.policy.findings_per_day is None else None,
        naming=naming,
        takeovers=takeovers,
        takeovers_with_devices=with_devices,
        operation=measure_operation(
            [one for one in log.claimed if one[0].id not in intruded], false_findings, scorer.calendar
        ),
        ages=measure_ages(genuine, replay, config.gap),
        incidents=outcomes,
        polling=log.polling,
    )


def _replay_log(batches: Iterable[list[Pageview]], config: PipelineConfig, scorer: RiskScorer) -> _Log:
    replay, pageviews, anonymous = Replay(config, scorer, wall=0), 0, 0
    judged: list[Judged] = []
    findings: dict[str, Finding] = {}
    polling: set[str] = set()  # Noted day by day, since polling that has stopped is forgotten.
    days = (list(day) for batch in batches if batch for _, day in stretches(batch, lambda one: one.time // DAY))
    for out in replay.run(days):
        polling.update(replay.pipeline.background.pages())
        claimed = [pair for pair in out.identifications if pair[0].user is not None]
        judged += claimed
        anonymous += len(out.identifications) - len(claimed)
        pageviews += sum(session.pageviews for session, _ in out.identifications)
        findings |= {finding.id: finding for finding in out.findings}
    judged.sort(key=lambda pair: pair[0].end)
    return _Log(judged, list(findings.values()), pageviews, anonymous, sorted(polling))


def _too_little(counts: Sequence[int], anonymous: int, gap: int) -> str:
    """`counts` are each user's sessions, largest first."""
    needed = (
        f"Too little data: evaluate needs at least {FEWEST_USERS} users with {FEWEST_SESSIONS} sessions each, "
        f"or {FEWEST_RETURNING} with two, where a session ends at a pause of more than {gap / MINUTE:g} minutes. "
    )
    if counts:
        busiest = ", ".join(map(str, counts[:FEWEST_USERS]))
        return needed + f"Users in this log: {len(counts):,}. Sessions of the busiest: {busiest}."
    if anonymous:
        return needed + "No event in this log has a user; if a field holds one, name it with --field-map."
    return needed + "This log has no pageviews."

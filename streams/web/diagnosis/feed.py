"""Is the feed working? It is judged by the latest records of all workers, so a break or a repair shows at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from clickprint.models.time import MINUTE, SECOND
from clickprint.streams.stores.recent import Tally
from clickprint.streams.web.diagnosis.situation import Level, Reason, Situation, roughly

LATELY = 15 * MINUTE
LATEST = 20
"""The records by which rejections are judged, unless more came together."""
EXPECTED = 100
"""A kind of record has dried up when, where this many were to be expected, fewer than a twentieth came."""

_TOGETHER = SECOND  # Partitions commit their shares of one batch within this time.
_FEWEST_CLAIMS = 5
_REMEDIES = {
    "no_time": "Name the time's field with --field-map, or the log's format with --format.",
    "no_url": "Name the URL's field with --field-map, or the log's format with --format.",
    "no_identity": "Name the user's or the client's field with --field-map.",
    "future": "Check the sender's clock, and --timezone.",
    "wrong_key": "Give clickprint send the same --item-key as the service.",
    "bad_json": "Name the log's format with --format.",
    "bad_line": "Name the log's format with --format.",
}

_Measure = Callable[[Tally], int]


def judge_feed(situation: Situation) -> Iterator[Reason]:
    """Yield the feed's first problem, in the order in which events meet them, or else any notices."""
    tallies = situation.tallies("records")
    last_record, refused = max(one.last_event for one in situation.checkpoints), situation.refused
    if refused.time > last_record:
        yield _refusals(situation, "problem")
    elif not last_record:
        where = f"the topic {situation.settings.topic} or " if situation.settings.kafka else ""
        yield Reason("no_events", "problem", f"No event has arrived. Send some to {where}POST /v1/pageviews.")
    elif problem := tallies and (_rejections(situation, tallies) or _skips(tallies) or _anonymity(situation, tallies)):
        yield problem
    else:
        if refused.time > situation.now - LATELY:
            yield _refusals(situation, "notice")
        if (silence := situation.now - last_record) > LATELY:
            yield Reason("quiet", "notice", f"No event has arrived for {roughly(silence)}. Check the sender.")


def _refusals(situation: Situation, level: Level) -> Reason:
    refused = situation.refused
    count, ago = sum(refused.counts.values()), roughly(max(0, situation.now - refused.time))
    what = f"{count:,} requests were refused, the latest" if count > 1 else "A request was refused"
    since = "" if level == "problem" else " Other events have arrived since."
    return Reason("requests_refused", level, f"{what} {ago} ago with status {refused.status}. {refused.cause}{since}")


def _rejections(situation: Situation, tallies: list[Tally]) -> Reason | None:
    newest = tallies[0].time
    by_partition = ([one for one in part.recent if one.unit == "records"] for part in situation.checkpoints)
    together = [some[-1] for some in by_partition if some and some[-1].time > newest - _TOGETHER]
    before = [one for one in tallies if one.time > newest - LATELY and not any(one is other for other in together)]
    window = [(one, 1.0) for one in together]
    window += _latest(before, lambda one: one.size, LATEST - sum(one.size for one in together))
    causes: defaultdict[str, float] = defaultdict(float)
    for tally, part in window:
        for name, count in tally.counts.items():
            if name.startswith("rejected:"):
                causes[name.removeprefix("rejected:")] += part * count
    rejected, records = sum(causes.values()), sum(part * tally.size for tally, part in window)
    if 2 * rejected <= records:
        return None
    cause = max(causes, key=causes.__getitem__)
    if situation.input_problem and cause in situation.input_problem:  # This worker read them, and has an example.
        return Reason("mostly_rejected", "problem", situation.input_problem)
    detail = f"{rejected:,.0f} of the latest {records:,.0f} records were rejected, most as {cause}."
    remedy = f"{_REMEDIES.get(cause, '')} The rejected stream says why for each."
    return Reason("mostly_rejected", "problem", f"{detail} {remedy.strip()}")


def _skips(tallies: list[Tally]) -> Reason | None:
    def valid(tally: Tally) -> int:
        return sum(count for name, count in tally.counts.items() if name.startswith(("accepted", "skipped")))

    if any(map(_accepted, tallies)) and not _dried_up(tallies, _accepted, valid):
        return None
    detail = "The latest events were skipped: they are no pageviews, are ignored, or were already counted or erased."
    return Reason("all_skipped", "problem", f"{detail} Check --format and the ignore lists.")


def _anonymity(situation: Situation, tallies: list[Tally]) -> Reason | None:
    verdicts = situation.totals("verdict")
    if _dried_up(tallies, _claimed, _accepted):
        detail = "The latest events claim no user, though earlier ones did, so a takeover would pass unseen."
    elif verdicts and verdicts.keys() <= {"identified", "unknown"} and sum(map(_claimed, tallies)) < _FEWEST_CLAIMS:
        detail = "No closed session claims a user, so there is no account to judge."
    else:
        return None
    remedy = "Check that the sender gives the user. If the field has another name, use --field-map user=FIELD."
    return Reason("no_claims", "problem", f"{detail} {remedy}")


def _dried_up(tallies: list[Tally], kind: _Measure, among: _Measure) -> bool:
    """Whether the latest records have far fewer of a kind than its share of all the records would give."""
    ever = sum(map(kind, tallies))
    if (expected := min(EXPECTED, ever / 2)) < LATEST:
        return False
    window = _latest(tallies, among, expected * sum(map(among, tallies)) / ever)
    return sum(part * kind(tally) for tally, part in window) < expected / 20


def _latest(tallies: list[Tally], size: _Measure, wanted: float) -> Iterator[tuple[Tally, float]]:
    """The tallies that hold the latest `wanted` records, each with the part of it that is needed."""
    for tally in filter(size, tallies):
        if wanted <= 0:
            return
        yield tally, min(1, wanted / size(tally))
        wanted -= size(tally)


def _accepted(tally: Tally) -> int:
    return tally.counts.get("accepted", 0)


def _claimed(tally: Tally) -> int:
    return _accepted(tally) - tally.counts.get("anonymous", 0)

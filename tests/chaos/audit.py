"""The comparison of a disturbed run with an undisturbed `replay`."""

from collections import Counter, defaultdict
from contextlib import closing

from clickprint.models.identification.ensemble.features import history
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.streams.stores.histories import read_history
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from tests.chaos.hostile import EMPTY_EVENTS, empty_batch
from tests.workers import clickprint, final_interests, read_lines, sessions_of

FAREWELL = {"timestamp": "2026-12-01T00:00:00Z", "url": "a.example", "client": "farewell"}
"""A last event, which lets every other session close."""


def replay(values, streams, folder, **settings):
    folder.mkdir()
    (folder / "input.jsonl").write_bytes(b"\n".join(values))
    clickprint("replay", folder / "input.jsonl", "--out", folder, **settings)
    return {stream: read_lines(folder / f"{stream}.jsonl") for stream in streams}


def pageviews(sessions, late):
    """By session, but for the late users, whose sessions may be cut otherwise."""
    counts = Counter()
    for session_id, (user, *_, count) in sessions.items():
        counts[user if user in late else session_id] += count
    return counts


def classes(interests):
    """The tags that are left at the end. Each partition tries tagging by section, and takes those tags back."""
    return {(*user_and_tag, pattern) for user_and_tag, pattern in final_interests(interests).items() if pattern}


def audit(values, outputs, settings, folder, late=(), unseen=()):
    """Return the figures of a run that was fed the values and the farewell. `outputs` has its records by stream.

    The `late` users' events came out of order. With `unseen` values, the whole log is then replayed into the store.
    """
    empty, served = empty_batch(), sessions_of(outputs["identifications"])
    whole = [value for value in (*values, *unseen) if value != empty]  # `replay` refuses a log of mostly bad events.
    calm = replay(whole, outputs, folder / "calm", format=settings.format)
    if unseen:
        backfill = replay(whole, outputs, folder / "backfill", format=settings.format, redis=settings.redis)
        outputs = outputs | {stream: outputs[stream] + backfill[stream] for stream in ("identifications", "interests")}
    records = outputs["identifications"]
    expected, found = sessions_of(calm["identifications"]), sessions_of(records)
    wanted, counted = pageviews(expected, late), pageviews(found, late)
    of_late = [sum(user in late for user, *_ in sessions.values()) for sessions in (expected, found)]
    revisions = {(record["session_id"], record["revision"]) for record in records}
    figures = {
        "sessions": len(expected),
        "lost": (wanted - counted).total(),
        "counted twice": (counted - wanted).total(),
        "late users' sessions, undisturbed and here": of_late,
        "revisions": len(revisions) - len(found),
        "repeated identifications": len(records) - len(revisions),
    }
    assert (figures["lost"], figures["counted twice"]) == (0, 0), figures
    assert of_late[0] <= of_late[1] <= 1.05 * of_late[0], figures
    assert all(session == expected[session_id] for session_id, session in found.items() if session[0] not in late)
    versions = defaultdict(set)
    for record in (record for record in records if record["user"] not in late):
        versions[record["user"], record["client"], record["start"]].add((record["session_id"], record["pageviews"]))
    assert all(len(one) == 1 for one in versions.values())
    assert not (differences := classes(outputs["interests"]) ^ classes(calm["interests"])), differences

    with closing(open_store(settings)) as store:
        queries = StateQueries(store)
        totals = sum((Counter(checkpoint.totals) for checkpoint in queries.checkpoints()), Counter())
        states = {account.user: account.risk_state for account in queries.accounts()}
        for user, state in states.items():
            sessions, keys = history.decode(read_history(store, queries.layout.partitions, user))
            full = len(sessions) > 0.8 * PARAMS.most_sessions or len(keys) > 0.8 * PARAMS.most_features
            assert len(sessions) == state.learned or (full and len(sessions) < state.learned), user
    kept = {user: state.learned + state.held_count + state.refused for user, state in states.items()}
    assert kept == Counter(user for user, *_ in found.values() if user)
    verdicts = sum(count for name, count in totals.items() if name.startswith("verdict:"))
    assert verdicts - totals["revised"] == len(served)

    rejected = Counter(record["reason"] for record in calm["rejected"])
    figures["inputs"] = 1 + sum(1 + value.count(b"},{") if value.startswith(b'{"batch"') else 1 for value in values)
    accounted = {"accepted": pageviews(served, ()).total() + 1}
    refused = rejected + Counter(no_time=EMPTY_EVENTS * values.count(empty))
    accounted |= {f"rejected:{reason}": count for reason, count in refused.items()}
    accounted["skipped:repeat"] = figures["inputs"] - sum(accounted.values())
    assert {name: totals[name] for name in totals if name.startswith(("accepted", "skipped", "rejected"))} == accounted
    assert Counter(record["reason"] for record in outputs["rejected"]) >= rejected
    return figures

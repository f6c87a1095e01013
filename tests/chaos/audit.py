"""Input with flaws in it, and the comparison of a disturbed run with an undisturbed one."""

import json
import random
from collections import Counter, defaultdict
from contextlib import closing

from clickprint.models.simulation.traffic import Traffic, as_record
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import open_store
from tests.workers import clickprint, final_interests, read_lines, sessions_of

FLAWED = [b"{not json", b'{"user": "u1", "url": "a.example"}', b'{"timestamp": 1767600000, "url": "a.example"}']
FAREWELL = {"timestamp": "2026-12-01T00:00:00Z", "url": "a.example", "client": "farewell"}
"""A last event, which lets every other session close."""


def flawed_input(seed, days):
    """Generated traffic in which one record in fifty is sent twice, and one in two hundred is malformed."""
    chance, values = random.Random(seed), []
    for pageview in Traffic(users=30, days=days, seed=seed, anonymous=0.1).pageviews():
        value = json.dumps(as_record(pageview) | {"id": str(pageview.offset)}).encode()
        values += [value] * (2 if chance.random() < 0.02 else 1)
        if chance.random() < 0.005:
            values.append(chance.choice(FLAWED))
    return values


def audit(values, outputs, settings, folder):
    """Return the figures of a run that was fed the values and the farewell. `outputs` has its records by stream."""
    (folder / "input.jsonl").write_bytes(b"\n".join(values))
    clickprint("replay", folder / "input.jsonl", "--out", folder / "calm")
    calm = {stream: read_lines(folder / "calm" / f"{stream}.jsonl") for stream in outputs}
    expected, found = sessions_of(calm["identifications"]), sessions_of(outputs["identifications"])
    ids = defaultdict(set)
    for record in outputs["identifications"]:
        ids[record["user"], record["client"], record["start"]].add((record["session_id"], record["pageviews"]))
    with closing(open_store(settings)) as store:
        reader = StateQueries(store)
        totals = sum((Counter(checkpoint.totals) for checkpoint in reader.checkpoints()), Counter())
        dossiers = {account.user: account.risk_state for account in reader.accounts()}
    kept = {user: one.learned + one.held_count + one.refused for user, one in dossiers.items()}
    judged = Counter(user for user, *_ in expected.values() if user)
    counts = {
        key: Counter({id: session[-1] for id, session in one.items()}) for key, one in enumerate([expected, found])
    }
    figures = {
        "inputs": len(values),
        "sessions": len(expected),
        "lost": (counts[0] - counts[1]).total(),
        "counted twice": (counts[1] - counts[0]).total(),
        "repeated identifications": len(outputs["identifications"]) - len(found),
    }
    assert (figures["lost"], figures["counted twice"]) == (0, 0), figures
    assert found == expected
    assert all(len(versions) == 1 for versions in ids.values())
    assert final_interests(outputs["interests"]) == final_interests(calm["interests"])
    assert kept == judged
    assert sum(count for name, count in totals.items() if name.startswith("verdict:")) == len(expected)

    rejected = Counter(record["reason"] for record in calm["rejected"])
    accounted = {"accepted": counts[0].total() + 1, **{f"rejected:{why}": count for why, count in rejected.items()}}
    accounted["skipped:repeat"] = len(values) + 1 - sum(accounted.values())
    assert {name: totals[name] for name in totals if name.startswith(("accepted", "skipped", "rejected"))} == accounted
    assert Counter(record["reason"] for record in outputs["rejected"]) >= rejected
    return figures

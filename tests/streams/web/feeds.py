"""A feed that breaks in each way, and is mended each time."""

from itertools import count

from tests.streams.web.running import NOW
from tests.workers import eventually


def problems(client):
    return [one["kind"] for one in client.get("/v1/status")["reasons"] if one["level"] == "problem"]


def breaks_and_mends(first, second, now=NOW / 1e6):
    """It breaks at one worker and is mended at the other, and both tell. They must ignore the user `robot`."""
    numbers = count()

    def events(how_many, **changes):
        return [
            {"timestamp": now - 60, "url": f"site{n}.example", "user": f"w{n % 40}", "client": f"c{n % 40}"} | changes
            for _, n in zip(range(how_many), numbers, strict=False)
        ]

    def send_good(how_many):
        """It waits until every partition has them, or they could share a step with the break that follows."""
        before = second.get("/v1/status")["events"]["accepted"]
        second.send(events(how_many))
        eventually(lambda: second.get("/v1/status")["events"]["accepted"] == before + how_many)

    def records():
        counts = second.get("/v1/status")["events"]
        return counts["accepted"] + sum(counts["skipped"].values()) + sum(counts["rejected"].values())

    send_good(2000)
    for cause, body in {
        "no_claims": events(300, user=None),
        "mostly_rejected": b"a,b;c\n" * 5000,
        "all_skipped": events(400, user="robot"),
        "requests_refused": b"",
    }.items():
        eventually(lambda: problems(first) == problems(second) == [])
        before, answer = records(), first.ask("POST", "/v1/pageviews", body).json
        sent = sum(answer.get(outcome, 0) for outcome in ("accepted", "skipped", "rejected"))
        eventually(lambda total=before + sent: records() == total)
        eventually(lambda cause=cause: problems(first) == problems(second) == [cause])
        # A feed goes on, so no verdict has to rest on one batch.
        eventually(lambda: send_good(100) or problems(first) == [])

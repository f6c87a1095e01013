"""The demo: enrol four weeks of generated history, then post the days that follow to the service on a fast clock.

The service is told nothing of the takeovers. All that is printed of verdicts, alerts and checkouts comes from it.
"""

import asyncio
import webbrowser
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from threading import Thread
from typing import Any, Generic, NamedTuple, TypeVar

import click
from aiohttp import ClientSession
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.models.findings.records import Finding
from clickprint.models.pipeline.replay import Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import START, Takeover, Traffic, TrueSession, as_record
from clickprint.models.time import DAY, HOUR, MINUTE, SECOND, rfc3339
from clickprint.streams.cli.client import authorization
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.jobs.enrolment import enrolling
from clickprint.streams.jobs.serve import run_service
from clickprint.streams.web.server import check_address
from clickprint.streams.worker.service import Service

USERS = 40
HISTORY_DAYS = 29
ENROLLED_UNTIL = START + HISTORY_DAYS * DAY + 4 * HOUR
LIVE_FROM = ENROLLED_UNTIL + 4 * HOUR
TICK_SECONDS, LEAP = 0.2, 2 * MINUTE

_POLLED_HOST = "updates.example"
_CHECKOUT = "https://shop.example/checkout"
_BUYS_EVERY = 3  # Of the owners' sessions.
_COLOURS = {"match": "green", "identified": "cyan", "mismatch": "red", "allow": "green", "challenge": "red"}

TAKEOVERS = tuple(
    Takeover(f"u{(17 + 7 * number) % USERS}", LIVE_FROM + 30 * MINUTE + number // 3 * DAY + number % 3 * 4 * HOUR, 4)
    for number in range(3 * 365)
)
TRAFFIC = Traffic(users=USERS, days=36_500, session_pageviews=30, anonymous=0.12, strangers=0.2, takeovers=TAKEOVERS)


class Checkout(NamedTuple):
    """Someone goes to pay during a session."""

    time: int
    visit: TrueSession


Timed = TypeVar("Timed", Pageview, Checkout)


class FastClock:
    """It runs at the usual pace between leaps, so that the latencies which the service measures are real."""

    def __init__(self, start: int) -> None:
        self._offset = start - wall_clock()

    def __call__(self) -> int:
        return wall_clock() + self._offset

    def leap(self, by: int) -> None:
        """Jump ahead by some microseconds."""
        self._offset += by


def run_demo(settings: Settings, open_browser: bool, exit_after_alert: bool) -> None:
    """Serve generated traffic until stopped or, with `exit_after_alert`, until a takeover is caught."""
    check_address(settings)
    if settings.tokens and not settings.token:
        raise ClickprintError("With --tokens, the demo needs --token too, to post its traffic.")
    settings = replace(settings, ignore_hosts=(_POLLED_HOST,))
    feed, checkouts = Feed(TRAFFIC.pageviews()), Feed(_checkouts())
    _enrol(settings, feed.until(ENROLLED_UNTIL))
    clock = FastClock(LIVE_FROM)

    async def play(service: Service, url: str) -> None:
        click.echo(f"\nThe console is at {click.style(url, bold=True)}. Stop with Ctrl-C.")
        click.echo(f"The clock runs {LEAP / SECOND / TICK_SECONDS:.0f} times as fast. Sessions, as they close:\n")
        if open_browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        narrator = Narrator(service, settings.console_url or url)
        headers = authorization(settings)
        async with ClientSession(url, headers=headers) as http:
            while not (exit_after_alert and narrator.caught):
                clock.leap(LEAP)
                if lines := [json.encode(record) for one in feed.until(clock()) for record in _as_sent(one)]:
                    async with http.post("/v1/pageviews", data=b"\n".join(lines)) as response:
                        await response.read()
                await asyncio.sleep(TICK_SECONDS)
                await asyncio.to_thread(narrator.catch_up)
                for checkout in checkouts.until(clock()):
                    async with http.post("/v1/assess", json=_as_asked(checkout)) as response:
                        if response.ok:
                            narrator.checkout(checkout, await response.json())

    run_service(settings, clock, play)


class Feed(Generic[Timed]):
    """An endless stream, taken up to one moment after another."""

    def __init__(self, items: Iterator[Timed]) -> None:
        self._rest: Iterator[Timed] = items
        self._next: Timed = next(items)

    def until(self, time: int) -> Iterator[Timed]:
        """Yield the items up to this time that were not yet taken."""
        while self._next.time <= time:
            yield self._next
            self._next = next(self._rest)


class Narrator:
    """Prints what is new: takeovers as they begin, identifications, findings, and checkouts."""

    def __init__(self, service: Service, url: str) -> None:
        assert service.settings.state is not None
        self.service, self.url, self.caught = service, url.rstrip("/"), False
        self._file, self._read = service.settings.state / "identifications.jsonl", 0
        self._begun: list[Takeover] = []
        self._told: set[str] = set()

    def catch_up(self) -> None:
        """Print what has happened since the last call."""
        now = self.service.clock()
        for takeover in takewhile(lambda one: one.time <= now, TAKEOVERS[len(self._begun) :]):
            self._begun.append(takeover)
            news = f"An intruder starts to browse as {takeover.victim}. The service is not told."
            click.secho(f"{_stamp(now)}  {news}", fg="yellow")
        with self._file.open("rb") as file:
            file.seek(self._read)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                self._read += len(line)
                click.echo(f"{_stamp(now)}  {_identification(json.decode(line))}")
        for finding in self.service.queries.findings("findings", USERS):
            if finding.id not in self._told:
                self._told.add(finding.id)
                self._alert(finding)

    def checkout(self, checkout: Checkout, answer: dict[str, Any]) -> None:
        """Print what `/v1/assess` said of a checkout."""
        decision, visit = answer["decision"], checkout.visit
        shown = click.style(f"{decision:<10}", fg=_COLOURS.get(decision, "red"), bold=decision != "allow")
        click.echo(f"{_stamp(self.service.clock())}  {visit.user:<9} {'at the checkout':>14} {shown}  {_risk(answer)}")
        if decision != "allow":
            reasons = "; ".join(one["detail"] for one in answer["evidence"][:3])
            truth = "It was an intruder." if visit.intruder else "It was the owner: a false challenge."
            click.echo(click.wrap_text(f"Evidence: {reasons}. {truth}", 100, " " * 11, " " * 11))

    def _alert(self, finding: Finding) -> None:
        real = any(one.victim == finding.user and one.time <= finding.end < one.time + DAY for one in self._begun)
        self.caught |= real
        early = ", while the session is still open" if finding.provisional else ""
        title = f"ALERT on {finding.user}: {finding.severity} severity, risk {finding.risk:.3f}{early}"
        source = f"From {finding.client} at {finding.ip}." + ("" if real else " No takeover had begun: a false alert.")
        click.secho(f"\n{_stamp(finding.created)}  {title}", fg="red", bold=True)
        for paragraph in (finding.summary, source):
            click.echo(click.wrap_text(paragraph, 100, " " * 11, " " * 11))
        click.echo(f"{' ' * 11}{self.url}/#/findings/{finding.id}\n")


def _enrol(settings: Settings, pageviews: Iterable[Pageview]) -> None:
    click.echo(f"Enrolling {USERS} invented users from {HISTORY_DAYS} days of their browsing.")
    scorer, counts = make_scorer(settings, make_tagger(settings)), Counter[str]()
    with enrolling(settings, scorer) as enrolment:
        assert enrolment is not None
        history = Replay(make_config(settings), scorer, ENROLLED_UNTIL, enrolment)
        for out in history.run([list(pageviews)]):
            counts.update(out.counts)
        enrolment.save(history, counts)


def _checkouts() -> Iterator[Checkout]:
    """Every intruder goes to pay in the first minute, and so do some owners."""
    for number, visit in enumerate(TRAFFIC.visits()):
        if visit.user and visit.start >= LIVE_FROM and (visit.intruder or number % _BUYS_EVERY == 0):
            yield Checkout(visit.start + MINUTE, visit)


def _as_asked(checkout: Checkout) -> dict[str, Any]:
    visit = checkout.visit
    device = {"client": visit.client, "ip": visit.ip, "user_agent": visit.user_agent}
    return {"timestamp": rfc3339(checkout.time), "url": _CHECKOUT, "user": visit.user, **device}


def _as_sent(pageview: Pageview) -> Iterator[dict[str, Any]]:
    """With some of the noise of a real log: background polling, and now and then a broken record."""
    yield (record := as_record(pageview))
    if pageview.offset % 40 == 0:
        yield record | {"url": f"https://{_POLLED_HOST}/poll"}
    if pageview.offset % 150 == 0:
        yield record | {"timestamp": "yesterday"}


def _identification(record: dict[str, Any]) -> str:
    verdict, best = record["verdict"], record["candidates"][:1]
    like = "".join(f"most like {one['user']} ({one['probability']:.0%})" for one in best)
    shown = click.style(f"{verdict:<10}", fg=_COLOURS.get(verdict))
    return f"{record['user'] or 'anonymous':<9} {record['pageviews']:>4} pageviews  {shown}  {_risk(record):<9}  {like}"


def _risk(record: dict[str, Any]) -> str:
    return "" if record["risk"] is None else f"risk {record['risk']:.2f}"


def _stamp(time: int) -> str:
    return f"{datetime.fromtimestamp(time // SECOND, UTC):%a %H:%M}"

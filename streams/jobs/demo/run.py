"""Enrol four weeks of generated history, then post the days that follow to the service on a fast clock."""

import asyncio
import webbrowser
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from threading import Thread
from typing import Generic, TypeVar

import click
from aiohttp import ClientSession
from msgspec import json

from clickprint.models.pipeline.replay import Replay
from clickprint.models.records import Pageview
from clickprint.models.time import MINUTE, SECOND
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.jobs.client import authorization
from clickprint.streams.jobs.demo.narrator import Narrator
from clickprint.streams.jobs.demo.scenario import (
    ENROLLED_UNTIL,
    HISTORY_DAYS,
    LIVE_FROM,
    POLLED_HOST,
    TRAFFIC,
    USERS,
    Checkout,
    all_checkouts,
    as_asked,
    as_sent,
)
from clickprint.streams.jobs.enrolment import enrolling
from clickprint.streams.jobs.serve import run_service
from clickprint.streams.web.server import check_address
from clickprint.streams.worker.service import Service

TICK_SECONDS, LEAP = 0.2, 2 * MINUTE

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
    settings = replace(settings, ignore_hosts=(POLLED_HOST,))
    feed, checkouts = Feed(TRAFFIC.pageviews()), Feed(all_checkouts())
    _enrol(settings, feed.until(ENROLLED_UNTIL))
    clock = FastClock(LIVE_FROM)

    async def play(service: Service, url: str) -> None:
        click.echo(f"\nThe console is at {click.style(url, bold=True)}. Stop with Ctrl-C.")
        click.echo(f"The clock runs {LEAP / SECOND / TICK_SECONDS:.0f} times as fast. Sessions, as they close:\n")
        if open_browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        narrator = Narrator(service, settings.console_url or url)
        async with ClientSession(url, headers=authorization(settings)) as http:
            while not (exit_after_alert and narrator.caught):
                clock.leap(LEAP)
                if lines := [json.encode(record) for one in feed.until(clock()) for record in as_sent(one)]:
                    async with http.post("/v1/pageviews", data=b"\n".join(lines)) as response:
                        await response.read()
                await asyncio.sleep(TICK_SECONDS)
                await asyncio.to_thread(narrator.catch_up)
                for checkout in checkouts.until(clock()):
                    async with http.post("/v1/assess", json=as_asked(checkout)) as response:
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


def _enrol(settings: Settings, pageviews: Iterable[Pageview]) -> None:
    click.echo(f"Enrolling {USERS} invented users from {HISTORY_DAYS} days of their browsing.")
    scorer, counts = make_scorer(settings, make_tagger(settings)), Counter[str]()
    with enrolling(settings, scorer) as enrolment:
        assert enrolment is not None
        history = Replay(make_config(settings), scorer, ENROLLED_UNTIL, enrolment)
        for out in history.run([list(pageviews)]):
            counts.update(out.counts)
        enrolment.save(history, counts)

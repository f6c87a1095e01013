"""What the demo prints. Verdicts, alerts and decisions all come from the service, which is told of no takeover."""

from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

import click
from msgspec import json

from clickprint.models.findings.records import Finding
from clickprint.models.simulation.traffic import Takeover
from clickprint.models.time import DAY, SECOND
from clickprint.streams.jobs.demo.scenario import TAKEOVERS, USERS, Checkout
from clickprint.streams.worker.service import Service

_COLOURS = {"match": "green", "identified": "cyan", "mismatch": "red", "allow": "green", "challenge": "red"}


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


def _identification(record: dict[str, Any]) -> str:
    verdict, best = record["verdict"], record["candidates"][:1]
    like = "".join(f"most like {one['user']} ({one['probability']:.0%})" for one in best)
    shown = click.style(f"{verdict:<10}", fg=_COLOURS.get(verdict))
    return f"{record['user'] or 'anonymous':<9} {record['pageviews']:>4} pageviews  {shown}  {_risk(record):<9}  {like}"


def _risk(record: dict[str, Any]) -> str:
    return "" if record["risk"] is None else f"risk {record['risk']:.2f}"


def _stamp(time: int) -> str:
    return f"{datetime.fromtimestamp(time // SECOND, UTC):%a %H:%M}"

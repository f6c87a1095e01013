"""Counting what became of the input, and saying so loudly when most of it is rejected."""

from collections import Counter
from collections.abc import Callable

import click

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.inputs.parser import Parsed

_ENOUGH = 20  # Records from which to judge.


def print_warning(warning: str) -> None:
    """Print a warning on standard error."""
    click.secho(f"Warning: {warning}", fg="red", bold=True, err=True)


class InputStats:
    """Totals of a source. It calls `warn` once most of the latest records are rejected, and again after a recovery."""

    def __init__(self, warn: Callable[[str], object] = print_warning) -> None:
        self.accepted = self.rejected = self.skipped = 0
        self.reasons: Counter[str] = Counter()
        self.alarm: str | None = None  # The warning, for as long as it holds.
        self._warn = warn
        self._examples: dict[str, Rejected] = {}
        self._recent: Counter[str] = Counter()
        self._recent_records = 0

    def add(self, parsed: Parsed) -> None:
        """Count a block of input."""
        self.accepted += len(parsed.pageviews)
        self.rejected += len(parsed.rejected)
        self.skipped += parsed.skipped
        self._recent_records += len(parsed.pageviews) + len(parsed.rejected) + parsed.skipped
        for rejected in parsed.rejected:
            if not self._recent[rejected.reason] and not (self.alarm and rejected.reason in self._examples):
                self._examples[rejected.reason] = rejected
            self._recent[rejected.reason] += 1
            self.reasons[rejected.reason] += 1
        if self._recent_records >= _ENOUGH:
            if self._recent.total() * 2 <= self._recent_records:
                self.alarm = None
            elif not self.alarm:
                self.alarm = self._most(self._recent, self._recent_records, "are being")
                self._warn(self.alarm)
            self._recent, self._recent_records = Counter(), 0

    def causes(self) -> list[str]:
        """A line for each reason, the commonest first."""
        return [f"{count:,} {self._cause(reason)}" for reason, count in self.reasons.most_common()]

    def check(self) -> None:
        """At the end of the input: raise a ClickprintError if most of it was rejected."""
        if self.rejected > self.accepted + self.skipped or (self.rejected and not self.accepted):
            raise ClickprintError(self._most(self.reasons, self.accepted + self.rejected + self.skipped, "were"))

    def _most(self, reasons: Counter[str], records: int, tense: str) -> str:
        cause = self._cause(reasons.most_common(1)[0][0])
        return f"{reasons.total():,} of {records:,} records {tense} rejected, most as {cause}"

    def _cause(self, reason: str) -> str:
        example = self._examples[reason]
        return f"{reason} (as at {example.source}:{example.offset}). {example.detail}"

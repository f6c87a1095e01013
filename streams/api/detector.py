"""The detector: pageviews in, and identifications, alerts and interests out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, Unpack
from warnings import warn

from clickprint.models.errors import ClickprintError
from clickprint.models.pipeline.feed import feed
from clickprint.models.records import Pageview, Rejected
from clickprint.streams.api.keywords import Keywords, StrPath, settings_from
from clickprint.streams.api.results import Results
from clickprint.streams.api.rows import Rows, encode_row, parse_rows
from clickprint.streams.api.state import State, stored_settings
from clickprint.streams.assess import SKIPPED, Decision, QuestionParser, decide
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_config, make_parser, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.sorting import in_time_order
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.process import collecting_rarely
from clickprint.streams.stores.schema import with_stored_folding


class Detector:
    """Cuts pageviews into sessions, learns each user, and judges each session. Use it from one thread at a time.

    >>> detector = Detector(gap="30m")
    >>> detector.process([{"timestamp": "2026-03-02T09:15:00Z", "user": "u17", "url": "https://example.com/"}])
    <Results: 0 identifications, 0 alerts, 1 interests, 0 rejected, 0 skipped>
    >>> [(one.user, one.pageviews, one.verdict) for one in detector.flush().identifications]
    [('u17', 1, 'enrolling')]
    """

    def __init__(self, **settings: Unpack[Keywords]) -> None:
        """Start with no users. The settings are named as their flags are, and take the same values.

        Raises TypeError for an unknown setting, and ClickprintError for a bad value.
        """
        self._start(settings_from(settings))

    @classmethod
    def open(cls, folder: StrPath, **settings: Unpack[Keywords]) -> Self:
        """Go on from a state folder that `save`, `replay --state` or `serve --state` wrote. Only `save` changes it.

        `timezone`, `method` and how names are folded default to the folder's. Raises ClickprintError if they or
        `item_key` differ, or if it has no state.
        """
        detector, path = cls.__new__(cls), Path(folder)
        given = {name: value for name, value in settings.items() if value is not None}
        detector._start(with_stored_folding(replace(settings_from(stored_settings(path) | given), state=path)))
        return detector

    @collecting_rarely()
    def process(self, pageviews: Rows) -> Results:
        """Take one dict, any iterable of dicts, or a pandas, polars or Arrow table, in any order.

        Event time moves to the latest timestamp, and the sessions that this closes are returned. A bad row raises
        nothing: it is in `rejected`, with its position. If reading `pageviews` raises, none of it has been taken.
        """
        pipeline, wall = self._state.pipeline, wall_clock()
        rejected: list[Rejected] = []
        skipped = 0

        def accepted() -> Iterator[list[Pageview]]:
            nonlocal skipped
            for parsed in parse_rows(pageviews, self._parser, wall):
                self._stats.add(parsed)
                rejected.extend(parsed.rejected)
                skipped += parsed.skipped
                yield parsed.pageviews

        pipeline.step.wall = wall
        for batch in in_time_order(accepted()):
            feed(pipeline, batch)
        pipeline.step.out.counts["skipped:input"] += skipped
        return self._results(sorted(rejected, key=lambda one: one.offset))

    def assess(self, pageview: Mapping[str, Any] | None = None, /, **fields: Any) -> Decision:
        """Decide on the session under way, with this pageview added. Nothing is counted or learned.

        Give a dict or keywords: `url`, `user`, `client`, `ip`, `user_agent` and `timestamp`, which defaults to now.
        Raises ClickprintError for a pageview that `process` would reject.

        >>> Detector().assess(user="u17", url="https://shop.example/checkout").decision
        'allow'
        """
        try:
            data = encode_row({**(pageview or {}), **fields})
        except InvalidRecord as error:
            raise ClickprintError(error.detail) from None
        if (asked := self._questions.read(data, wall_clock())) is None:
            return SKIPPED
        return decide(asked, lambda key: self._state.reader, self._config, self._state.pipeline.scorer)

    def flush(self) -> Results:
        """Close every open session, and return the results. Later pageviews start new sessions."""
        self._state.pipeline.step.wall = wall_clock()
        self._state.pipeline.flush()
        return self._results([])

    def save(self, folder: StrPath, *, overwrite: bool = False) -> None:
        """Write the whole state, open sessions included, to a state folder. The detector can go on afterwards.

        Raises ClickprintError, and writes nothing, if another process is using the folder. Without `overwrite`, it
        does so too if the folder holds state other than what this detector opened or last saved there.
        """
        self._state.save(Path(folder), wall_clock(), overwrite)

    def _start(self, settings: Settings) -> None:
        tagger = make_tagger(settings)
        self._settings, self._parser = settings, make_parser(settings, tagger)
        self._config, self._questions = make_config(settings), QuestionParser(settings.input_options(), tagger)
        self._stats = InputStats(warn)
        self._state = State(settings, make_scorer(settings, tagger))

    def _results(self, rejected: list[Rejected]) -> Results:
        self._state.pipeline.step.out.counts.update("rejected:" + one.reason for one in rejected)
        return Results.of(self._state.end_step(), rejected, self._settings.alert_format)

"""From records to pageviews: the one place where an event of any format is accepted, skipped or rejected."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from msgspec import Struct, structs

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Pageview, Rejected
from clickprint.models.time import MINUTE
from clickprint.streams.inputs import limits
from clickprint.streams.inputs.events import DecodedRecord, Event, Nothing, located
from clickprint.streams.inputs.excerpts import Excerpts
from clickprint.streams.inputs.formats import format_named
from clickprint.streams.inputs.framing import blocks, chunked
from clickprint.streams.inputs.hints import hint
from clickprint.streams.inputs.limits import IP_CHARS, URL_CHARS, USER_AGENT_CHARS, InvalidRecord, too_long
from clickprint.streams.inputs.memo import BoundedCache
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.pages import item_with_query, without_fragment
from clickprint.streams.inputs.reader import RecordDecoder
from clickprint.streams.inputs.times import Times
from clickprint.streams.inputs.values import IGNORED, Values, name, no_url

FUTURE = 10 * MINUTE

_UNQUOTED = frozenset({"jsonl", "zeek", "squid", "combined", "nginx", "apache"})
_MAY_BE_ANOTHER_FORMAT = frozenset(
    {"bad_encoding", "bad_json", "bad_line", "no_header", "wrong_type", "no_time", "no_url", "no_identity"}
)


class Parsed(Struct):
    """Each event is a pageview, rejected, or counted as skipped. The events of a Segment batch share an offset."""

    pageviews: list[Pageview] = []
    rejected: list[Rejected] = []
    skipped: int = 0


class Parser:
    def __init__(self, options: InputOptions, tagger: Tagger) -> None:
        self.options = options
        self._values = Values(options, format_named(options.format, options.field_map).requests)
        self._times = Times(options.timezone, options.date_order)
        self._excerpts = Excerpts(tagger)
        self._readers: BoundedCache[str, RecordDecoder] = BoundedCache(lambda _: RecordDecoder(options, document=False))

    def records(self, values: Sequence[bytes | None], offsets: Sequence[int], source: str, now: int) -> Parsed:
        """Kafka's records, in bulk. A header among them counts as skipped."""
        return self._parse(self._readers[source], values, offsets, source, now)

    def body(self, data: bytes, now: int, format: str | None = None) -> Parsed:
        """An HTTP body: one JSON object, an array, or lines. An unknown `format` raises a ClickprintError."""
        if len(data) > limits.BODY_BYTES:
            return self._refused(too_long("body", limits.BODY_BYTES, "bytes"))
        if max(data.count(b"\n"), data.count(b"\r")) > limits.BODY_LINES:
            return self._refused(too_long("body", limits.BODY_LINES, "lines"))
        parser = self
        if format not in (None, self.options.format):
            options = structs.replace(self.options, format=format, field_map=(), columns=())
            parser = Parser(options, self._excerpts.tagger)
        whole = Parsed()
        for parsed in parser.stream(chunked(data), "http", repeat(now)):
            whole.pageviews += parsed.pageviews
            whole.rejected += parsed.rejected
            whole.skipped += parsed.skipped
            if len(whole.rejected) > limits.BODY_REJECTS:
                detail = f"The body has over {limits.BODY_REJECTS:,} bad records. The first: {whole.rejected[0].detail}"
                return self._refused(InvalidRecord("too_large", detail))
        return whole

    def stream(self, chunks: Iterable[bytes], source: str, clock: Iterator[int]) -> Iterator[Parsed]:
        """A file or a body, as its bytes come. `clock` gives the present for each block."""
        reader = RecordDecoder(self.options, document=True)
        for records, numbers in blocks(chunks, source, self.options.format not in _UNQUOTED):
            if records:
                yield self._parse(reader, records, numbers, source, next(clock))

    def excerpt(self, pageview: Pageview) -> str:
        """The `input` of a pageview that is rejected later on."""
        return self._excerpts.of_pageview(pageview)

    def _parse(
        self, reader: RecordDecoder, records: Sequence[bytes | None], offsets: Sequence[int], source: str, now: int
    ) -> Parsed:
        parsed = Parsed()
        refused = self._check(reader.read(records), offsets, now + FUTURE, parsed, not reader.document)
        if refused:
            at = dict(zip(offsets, records, strict=True))
            parsed.rejected = self._rejected(refused, at, reader, source)
        return parsed

    def _check(
        self, readings: Iterable[DecodedRecord], offsets: Iterable[int], latest: int, parsed: Parsed, count_layout: bool
    ) -> list[tuple[InvalidRecord, int]]:
        """The hottest loop of the product: all that can be is looked up in a cache."""
        pages, users, clients, tags = self._values.pages, self._values.users, self._values.clients, self._values.tags
        read_time, accept = self._times.read, parsed.pageviews.append
        refused: list[tuple[InvalidRecord, int]] = []
        stamp: object = refused  # Equal to no timestamp.
        time = 0
        for event, offset in zip(readings, offsets, strict=False):
            if type(event) is not Event:
                if isinstance(event, InvalidRecord):
                    refused.append((event, offset))
                elif isinstance(event, list):
                    refused += self._check(event, repeat(offset), latest, parsed, count_layout)
                elif count_layout or event is Nothing.SKIPPED:
                    parsed.skipped += 1
                continue
            try:
                if event.timestamp != stamp:
                    time = read_time(event.timestamp)
                    stamp = event.timestamp
                url = located(event.url, event.host) if event.host else event.url
                if not url:
                    raise no_url()
                if len(url) > URL_CHARS:
                    raise too_long("URL", URL_CHARS)
                if "#" in url:
                    url = without_fragment(url)
                if "?" in url:
                    url, _, query = url.partition("?")
                    location = pages[url]
                    item = item_with_query(location, query) if location else 0
                else:
                    location, item = pages[url], None
                user = users[event.user]
                if location is None or user is IGNORED:
                    parsed.skipped += 1
                    continue
                client = None if event.client is None else clients[event.client]
                if user is None and client is None:
                    detail = "The record has no user and no client: name one with --field-map user=FIELD."
                    raise InvalidRecord("no_identity", detail)
                if time > latest:
                    detail = "The timestamp is over ten minutes in the future: check its clock, or --timezone."
                    raise InvalidRecord("future", detail, stamp)
                accept(
                    Pageview(
                        time,
                        location[0],
                        user,
                        client,
                        offset,
                        tags(event.tags) if event.tags else (),
                        None if event.id is None else name(event.id),
                        event.ip[:IP_CHARS].strip() or None if event.ip else None,
                        event.user_agent[:USER_AGENT_CHARS].strip() or None if event.user_agent else None,
                        0,
                        event.clickprint_item or (location[1] if item is None else item),
                    )
                )
            except InvalidRecord as refusal:
                refused.append((refusal.with_traceback(None), offset))
        return refused

    def _rejected(
        self,
        refused: list[tuple[InvalidRecord, int]],
        records: dict[int, bytes | None],
        reader: RecordDecoder,
        source: str,
    ) -> list[Rejected]:
        rejected, previous, excerpt, advice = [], None, "", None
        header = ",".join(reader.table.names).encode() if reader.table else b""
        header_advice = hint(header, self.options.format) if self.options.format in ("auto", "csv") else None
        for refusal, offset in refused:
            if offset != previous:
                previous, record = offset, records[offset] or b""
                excerpt = self._excerpts.of_record(record, reader.table)
                advice = None if self.options.field_map else hint(record, self.options.format) or header_advice
            detail = refusal.detail
            if advice and refusal.reason in _MAY_BE_ANOTHER_FORMAT:
                detail = f"{detail.partition(':')[0].rstrip('.')}. {advice}"
            elif value := self._excerpts.of_time(refusal.value):
                detail += f" It is '{value}'."
            rejected.append(Rejected(refusal.reason, detail, source, offset, excerpt))
        return rejected

    @staticmethod
    def _refused(refusal: InvalidRecord) -> Parsed:
        return Parsed(rejected=[Rejected(refusal.reason, refusal.detail, "http", 1, "")])

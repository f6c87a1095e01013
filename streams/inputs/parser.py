"""From records to pageviews: the one place where an event of any format is accepted, skipped or rejected."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from msgspec import Struct

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Pageview, Rejected
from clickprint.models.time import MINUTE, rfc3339
from clickprint.streams.inputs import limits
from clickprint.streams.inputs.addresses import Proxies
from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.decoder import RecordDecoder
from clickprint.streams.inputs.events import DecodedRecord, Event, Nothing, located
from clickprint.streams.inputs.formats.choice import choose_format
from clickprint.streams.inputs.formats.format import Context, plain
from clickprint.streams.inputs.formats.paths import FieldFinder
from clickprint.streams.inputs.item_key import key_check, key_difference
from clickprint.streams.inputs.limits import USER_AGENT_CHARS, InvalidRecord, too_long
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.rejects.excerpts import Excerpts
from clickprint.streams.inputs.rejects.hints import hint
from clickprint.streams.inputs.syntax.framing import blocks, chunked
from clickprint.streams.inputs.times import Times
from clickprint.streams.inputs.values import IGNORED, Values, name

FUTURE = 10 * MINUTE

_MAY_BE_ANOTHER_FORMAT = frozenset(
    {"bad_encoding", "bad_json", "bad_line", "no_header", "wrong_type", "no_time", "no_url", "no_identity"}
)


class Parsed(Struct):
    """Each event is a pageview, rejected, or counted as skipped. The events of a Segment batch share an offset."""

    pageviews: list[Pageview] = []
    rejected: list[Rejected] = []
    skipped: int = 0


class Parser:
    """Reads one format, for one thread at a time. Raises ClickprintError if the options cannot be used.

    No record makes it raise: a bad one is returned as rejected. `now` is the present, for what is dated in the future.
    """

    def __init__(self, options: InputOptions, tagger: Tagger) -> None:
        self.options, self._key_check = options, key_check(options.item_key)
        self.format = format = choose_format(options.format, options.field_map, options.log_format)
        self._finder = FieldFinder(format.alternatives())
        self._values = Values(options, format.requests)
        # A format reads its own times, which leaves those of plain pageviews to `_times`.
        pattern = options.time_format or format.time_format
        self._times = Times(
            options.timezone, options.date_order, options.time_format if format.build is plain else None
        )
        own_times = Times("UTC" if format.utc else options.timezone, options.date_order, pattern)
        self._context = Context(own_times, Times(options.timezone), Proxies(options.trusted_proxies))
        self._excerpts = Excerpts(tagger)
        self._for_format: BoundedCache[str, Parser] = BoundedCache(
            lambda name: Parser(options.for_format(name), tagger)
        )
        self._decoders: BoundedCache[str, RecordDecoder] = BoundedCache(lambda _: self._decoder(document=False), 4096)

    def records(self, values: Sequence[bytes | None], offsets: Sequence[int], source: str, now: int) -> Parsed:
        """Records of Kafka or syslog, in bulk. A header among them counts as skipped."""
        decoder = self._decoders[source]
        self._context.set_present(now)
        return self._parse(decoder, decoder.read(values), values, offsets, source, now)

    def body(self, data: bytes, now: int, format: str | None = None) -> Parsed:
        """An HTTP body: one JSON object, an array, or lines. An unknown `format` raises a ClickprintError."""
        if len(data) > limits.BODY_BYTES:
            return _rejected_body(too_long("body", limits.BODY_BYTES, "bytes"))
        if max(data.count(b"\n"), data.count(b"\r")) > limits.BODY_LINES:
            return _rejected_body(too_long("body", limits.BODY_LINES, "lines"))
        parser = self if format is None or format == self.options.format else self._for_format[format]
        whole = Parsed()
        for parsed in parser.stream(chunked(data), "http", repeat(now)):
            whole.pageviews += parsed.pageviews
            whole.rejected += parsed.rejected
            whole.skipped += parsed.skipped
            if len(whole.rejected) > limits.BODY_REJECTS:
                detail = f"The body has over {limits.BODY_REJECTS:,} bad records. The first: {whole.rejected[0].detail}"
                return _rejected_body(InvalidRecord("too_large", detail))
        return whole

    def stream(self, chunks: Iterable[bytes], source: str, clock: Iterator[int]) -> Iterator[Parsed]:
        """A file or a body, as its bytes come. `clock` gives the present for each block."""
        decoder = self._decoder(document=True)
        self._context.set_present(next(clock))
        for (records, numbers), decoded in decoder.read_blocks(blocks(chunks, source)):
            self._context.set_present(now := next(clock))
            yield self._parse(decoder, decoded, records, numbers, source, now)

    def excerpt(self, pageview: Pageview) -> str:
        """The `input` of a pageview that is rejected later on."""
        return self._excerpts.of_pageview(pageview)

    def _decoder(self, document: bool) -> RecordDecoder:
        return RecordDecoder(self.options, self.format, self._context, self._finder, document)

    def _parse(
        self,
        decoder: RecordDecoder,
        decoded: Sequence[DecodedRecord],
        records: Sequence[bytes | None],
        offsets: Sequence[int],
        source: str,
        now: int,
    ) -> Parsed:
        parsed = Parsed()
        if invalid := self._check(decoded, offsets, now + FUTURE, parsed, not decoder.document):
            parsed.rejected = self._rejected(invalid, dict(zip(offsets, records, strict=True)), decoder, source)
        return parsed

    def _check(
        self, decoded: Iterable[DecodedRecord], offsets: Iterable[int], latest: int, parsed: Parsed, count_layout: bool
    ) -> list[tuple[InvalidRecord, int]]:
        """Add the valid events to `parsed`, and return each other one's fault with its offset.

        It runs for every event, so each value is looked up in a cache where it can be.
        """
        pages, users, clients, tags = self._values.pages, self._values.users, self._values.clients, self._values.tags
        with_query, read_time, accept = self._values.with_query, self._times.read, parsed.pageviews.append
        addresses, our_key = self._values.addresses, self._key_check
        invalid: list[tuple[InvalidRecord, int]] = []
        stamp = object()  # The last one that was read, since neighbours often share theirs.
        time = 0
        for event, offset in zip(decoded, offsets, strict=False):
            if type(event) is not Event:
                if isinstance(event, InvalidRecord):
                    invalid.append((event, offset))
                elif isinstance(event, list):
                    invalid += self._check(event, repeat(offset), latest, parsed, count_layout)
                elif count_layout or event is Nothing.SKIPPED:
                    parsed.skipped += 1
                continue
            try:
                if event.sent == 1 and event.key_check != our_key:
                    raise _wrong_key(event.key_check, our_key)
                if event.timestamp != stamp:
                    time = read_time(event.timestamp)
                    stamp = event.timestamp
                url = located(event.url, event.host) if event.host else event.url
                location = with_query(url) if url and "?" in url else pages[url]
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
                    raise InvalidRecord("future", detail, stamp if type(stamp) is str else rfc3339(time))
                accept(
                    Pageview(
                        time,
                        location[0],
                        user,
                        client,
                        offset,
                        tags(event.tags) if event.tags else (),
                        None if event.id is None else name(event.id),
                        addresses[event.ip] if event.ip else None,
                        event.user_agent[:USER_AGENT_CHARS].strip() or None if event.user_agent else None,
                        0,
                        location[1] if event.item is None else event.item,
                    )
                )
            except InvalidRecord as error:
                invalid.append((error.with_traceback(None), offset))
        return invalid

    def _rejected(
        self,
        invalid: list[tuple[InvalidRecord, int]],
        records: dict[int, bytes | None],
        decoder: RecordDecoder,
        source: str,
    ) -> list[Rejected]:
        rejected, previous, excerpt, advice = [], None, "", None
        header = ",".join(decoder.table.names).encode() if decoder.table else b""
        header_advice = hint(header, self.options.format) if self.options.format in ("auto", "csv") else None
        for error, offset in invalid:
            if offset != previous:
                previous, record = offset, records[offset] or b""
                excerpt = self._excerpts.of_record(record, decoder.table)
                advice = (
                    None
                    if self.options.field_map or self.options.log_format
                    else hint(record, self.options.format) or header_advice
                )
            detail = error.detail
            if advice and error.reason in _MAY_BE_ANOTHER_FORMAT:
                detail = f"{detail.partition(':')[0].rstrip('.')}. {advice}"
            elif value := self._excerpts.of_time(error.value):
                detail += f" It is '{value}'."
            rejected.append(Rejected(error.reason, detail, source, offset, excerpt))
        return rejected


def _rejected_body(error: InvalidRecord) -> Parsed:
    return Parsed(rejected=[Rejected(error.reason, error.detail, "http", 1, "")])


def _wrong_key(theirs: str, ours: str) -> InvalidRecord:
    detail = f"`send` wrote the record {key_difference(theirs, ours)}: give both the same key, and send it again."
    return InvalidRecord("wrong_key", detail)

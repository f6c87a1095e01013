"""Reading the pageview that `assess` is asked about."""

import msgspec
from msgspec import Raw, json

from clickprint.models.errors import ClickprintError
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.records import Pageview
from clickprint.models.time import rfc3339
from clickprint.streams.inputs.events import FIELDS
from clickprint.streams.inputs.limits import RECORD_BYTES, InvalidRecord, check_nesting, too_long
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.inputs.parser import Parser

_NULL = Raw(b"null")
# The parser's own sentences for these advise --field-map, which does not apply here.
_MISSING = {"no_url": "The request has no url.", "no_identity": "The request has no user and no client."}

_decode_fields = json.Decoder(dict[str, Raw]).decode


class QuestionParser:
    """Reads one JSON object with a pageview's own field names, whatever the format of the operator's events.

    The rules for values, such as folding and ignoring, are the events'. It serves one thread at a time.
    """

    def __init__(self, options: InputOptions, tagger: Tagger) -> None:
        self._parser = Parser(options.for_format("auto"), tagger)

    def read(self, data: bytes, now: int) -> Pageview | None:
        """The pageview, at `now` if it has no timestamp. None if such an event would be skipped.

        Raises ClickprintError if such an event would be rejected.
        """
        fields = _fields(data)
        # A misnamed user would pass for a visitor with no account, who is always allowed.
        if "user" not in fields and (unknown := fields.keys() - {*FIELDS}):
            raise ClickprintError(f"The request has no user, but an unknown field {min(unknown)[:40]!r}.")
        if fields.get("timestamp", _NULL) == _NULL:
            fields["timestamp"] = Raw(json.encode(rfc3339(now)))
        record = json.encode({name: value for name, value in fields.items() if name in FIELDS})
        parsed = self._parser.records([record], [0], "assess", now)
        for rejected in parsed.rejected:
            raise ClickprintError(_MISSING.get(rejected.reason, rejected.detail))
        return parsed.pageviews[0] if parsed.pageviews else None


def _fields(data: bytes) -> dict[str, Raw]:
    try:
        if len(data) > RECORD_BYTES:
            raise too_long("request", RECORD_BYTES, "bytes")
        check_nesting(data)
        return _decode_fields(data)
    except InvalidRecord as error:
        raise ClickprintError(error.detail) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ClickprintError(f"The request is not one JSON object in UTF-8: {str(error).rstrip('.')}.") from None

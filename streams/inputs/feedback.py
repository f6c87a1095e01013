"""An analyst's ruling, as it comes by HTTP or on the feedback topic."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, json

from clickprint.models.errors import ClickprintError
from clickprint.models.findings.flagged import MOST_SESSIONS
from clickprint.models.findings.records import Feedback
from clickprint.models.records import Ruling
from clickprint.streams.inputs.limits import KIB

FEEDBACK_BYTES = 16 * KIB

_Id = Annotated[str, Meta(min_length=1)]


class FeedbackRequest(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A ruling on a finding, or on the sessions of a finding or of a user that `session_id` or `session_ids` name.

    With `revision`, it is refused if the finding has changed since. With `overrule` false, it is refused if it would
    change an earlier ruling.
    """

    ruling: Ruling
    finding_id: _Id | None = None
    user: _Id | None = None
    session_id: _Id | None = None
    session_ids: Annotated[tuple[_Id, ...], Meta(min_length=1, max_length=MOST_SESSIONS)] | None = None
    revision: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    overrule: bool = True

    def __post_init__(self) -> None:
        if not self.finding_id and not (self.user and (self.session_id or self.session_ids)):
            raise ValueError('it needs a "finding_id", or a "user" and a "session_id"')
        if self.revision is not None and not self.finding_id:
            raise ValueError('a "revision" goes with a "finding_id"')

    def command(self) -> Feedback:
        """The ruling as the pipeline takes it."""
        subject = self.finding_id, self.user, self.session_id, self.session_ids or ()
        return Feedback(self.ruling, *subject, self.revision, self.overrule)


def read_feedback(data: bytes) -> Feedback:
    """A record of the feedback topic. Raises a ClickprintError that quotes none of it.

    >>> read_feedback(b'{"finding_id": "9f2c", "ruling": "user"}').ruling
    'user'
    """
    if len(data) <= FEEDBACK_BYTES:
        try:
            return json.decode(data, type=FeedbackRequest).command()
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
    raise ClickprintError(
        f'Feedback is a JSON object of up to {FEEDBACK_BYTES:,} bytes, with a "ruling" of "user" or "intruder", '
        'either a "finding_id" or a "user" and a "session_id", and no unknown field.'
    )

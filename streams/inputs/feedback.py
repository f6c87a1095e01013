"""An analyst's ruling, as it comes by HTTP or on the feedback topic."""

import msgspec
from msgspec import json

from clickprint.models.errors import ClickprintError
from clickprint.models.findings.records import Feedback

_BYTES = 1000  # Also too few to nest deeply.


def read_feedback(data: bytes) -> Feedback:
    """
    >>> read_feedback(b'{"finding_id": "9f2c", "ruling": "user"}').ruling
    'user'
    """
    if len(data) <= _BYTES:
        try:
            feedback = json.decode(data, type=Feedback)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            pass
        else:
            if feedback.finding_id or (feedback.user and feedback.session_id):
                return feedback
    raise ClickprintError(
        f'Feedback is a JSON object of up to {_BYTES:,} bytes, with a "ruling" of "user" or "intruder", '
        'and either a "finding_id" or a "user" and a "session_id".'
    )

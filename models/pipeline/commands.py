"""What an analyst or an operator can tell the pipeline to do."""

from typing import Literal

from msgspec import Struct

from clickprint.models.findings.records import Feedback
from clickprint.models.records import Ruling

Action = Literal["rule", "mute", "unmute", "erase", "export", "open_profile"]

COMMAND_LINE = "command line"
"""The actor of a command that was run on the store itself."""


class Mute(Struct, frozen=True, tag=True):
    """Publish no alert for the user until this time on the wall clock."""

    user: str
    until: int


class Forget(Struct, frozen=True, tag=True):
    """Erase the account with this key, and skip its events up to `until` from now on."""

    key: str
    until: int


class Audit(Struct, frozen=True, tag=True):
    """Write to the audit stream that `actor` did something to the account with this key, at a wall-clock time.

    `user` is None where the name must not be kept, as for an erasure.
    """

    action: Action
    actor: str
    time: int
    key: str
    user: str | None = None
    until: int | None = None  # Of a mute. The others are of a ruling.
    ruling: Ruling | None = None
    finding_id: str | None = None
    session_ids: tuple[str, ...] = ()


Command = Feedback | Mute | Forget | Audit

"""What the sessionizer hands on to be scored."""

from msgspec import Struct

from clickprint.models.pipeline.accounts.account import Account, SessionSummary
from clickprint.models.records import Session
from clickprint.models.sessions.open_session import OpenSession


class Due(Struct, gc=False):
    """A session that has closed, or that has reached an early check, at `moment` in event time.

    `session` is a snapshot of `source` at that moment. `summary` is the entry in the account's list of sessions, which
    a claimed session gets when it closes. An early check is `guarded` if a guarded page prompted it.
    """

    key: str
    account: Account
    source: OpenSession
    session: Session
    moment: int
    closed: bool
    summary: SessionSummary | None = None
    guarded: bool = False

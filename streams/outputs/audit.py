"""The audit stream's records: who did what to whose account, and when."""

from msgspec import Struct

from clickprint.models.pipeline.commands import Action, Audit
from clickprint.models.records import Ruling
from clickprint.models.time import rfc3339


class AuditRecord(Struct, frozen=True, omit_defaults=True):
    """`user_key` is a hash of the user's name. An erasure has only that."""

    timestamp: str
    actor: str
    action: Action
    user_key: str
    user: str | None = None
    until: str | None = None
    ruling: Ruling | None = None
    finding_id: str | None = None
    session_ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, audit: Audit) -> "AuditRecord":
        """The record that an audit command asks for."""
        return cls(
            rfc3339(audit.time),
            audit.actor,
            audit.action,
            audit.key,
            audit.user,
            rfc3339(audit.until) if audit.until else None,
            audit.ruling,
            audit.finding_id,
            audit.session_ids,
        )

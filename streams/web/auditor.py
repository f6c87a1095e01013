"""Who did what to whose account, for the audit stream. Rulings are audited where they take effect."""

from aiohttp import web

from clickprint.models.ids import owner_key
from clickprint.models.pipeline.commands import Action, Audit
from clickprint.models.time import MINUTE
from clickprint.streams.web.auth import actor
from clickprint.streams.web.context import SERVICE
from clickprint.streams.worker.service import Service

ONE_RECORD_PER = 10 * MINUTE
"""The console asks for a profile every two seconds. One actor's requests for it within this time are one record."""


def audit(request: web.Request, action: Action, user: str, until: int | None = None) -> Audit:
    """The command that records a request. An erasure's has the user's key, but not the name."""
    name = None if action == "erase" else user
    return Audit(action, actor(request), request.app[SERVICE].clock(), owner_key(user), name, until)


class Auditor:
    """Records the opening of profiles."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._opened: dict[tuple[str, str], int] = {}  # By actor and key, the earliest first.

    async def opened(self, request: web.Request, user: str) -> None:
        """Record that a profile was opened. Raises Overloaded or Unavailable, and then it must not be shown."""
        record = audit(request, "open_profile", user)
        while self._opened and self._opened[oldest := next(iter(self._opened))] + ONE_RECORD_PER < record.time:
            del self._opened[oldest]
        if (record.actor, record.key) not in self._opened:
            await self._service.execute(record)
            self._opened[record.actor, record.key] = record.time


AUDITOR = web.AppKey("auditor", Auditor)

"""An identifier that is handed whole claimed sessions, so that an evaluation can relabel them first."""

from collections import defaultdict
from collections.abc import Callable, Collection

from msgspec import msgpack
from msgspec.structs import replace

from clickprint.models.interests.profile import Interests
from clickprint.models.judge.dossier import Dossier
from clickprint.models.judge.identifier import Identifier
from clickprint.models.records import Judgement, Session


def without_device(session: Session) -> Session:
    return replace(session, client=None, ip=None, user_agent=None, alongside=())


class Trial:
    def __init__(self, new_identifier: Callable[[], Identifier]) -> None:
        self._new_identifier, self._identifier = new_identifier, new_identifier()
        self._accounts: dict[str, tuple[Dossier, Interests]] = defaultdict(lambda: (Dossier(), Interests()))
        self._memories: dict[str, bytes | None] = {}

    def judge(self, session: Session) -> Judgement:
        dossier, interests = self._accounts[str(session.user)]
        tags = {tag: None for tags in session.tags.values() for tag in tags}
        interests.observe(self._identifier.calendar.day(session.start), tags)
        return self._identifier.judge(session, dossier, interests)

    def without(self, users: Collection[str]) -> "Trial":
        """A copy that never enrolled these users, made as a worker starts: from what would be stored."""
        self._memories |= self._identifier.drain()
        copy = Trial(self._new_identifier)
        copy._identifier.restore(self._identifier.calibration())
        for user, account in self._accounts.items():
            if user not in users:
                copy._identifier.mirror(user, self._memories.get(user))
                copy._accounts[user] = msgpack.decode(msgpack.encode(account), type=tuple[Dossier, Interests])
        return copy

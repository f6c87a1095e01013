"""How the risk scorer changes users' histories, and asks for those that it is about to use."""

from collections.abc import Iterable

from clickprint.models.identification.base import UserModel


class Histories:
    """For a model that holds every user. With a store, a subclass fetches those that it lacks, and notes changes."""

    def __init__(self, model: UserModel) -> None:
        self.model = model

    def need(self, users: Iterable[str | None]) -> None:
        """Have the model hold these users until the step ends. None, the user of an anonymous session, is ignored."""

    def learn(self, user: str, session_id: str, features: bytes) -> None:
        """As `UserModel.learn`."""
        self.model.learn(user, session_id, features)

    def unlearn(self, user: str, session_id: str) -> bytes | None:
        """As `UserModel.unlearn`."""
        return self.model.unlearn(user, session_id)

    def erase(self, user: str) -> None:
        """Drop a user's history."""
        self.model.load(user, None)

"""What the identifier keeps about one account between its sessions."""

from msgspec import Struct

from clickprint.models.memory import Suspect


class Dossier(Struct):
    """Each judged session counts in exactly one of `learned`, `held_count` and `refused`."""

    learned: int = 0
    refused: int = 0
    risk: float | None = None
    held: list[Suspect] = []

    @property
    def held_count(self) -> int:
        return len(self.held)

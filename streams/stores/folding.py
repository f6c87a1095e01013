"""How a store's user names are folded. A user's key is a hash of the name, so every process must fold alike."""

from dataclasses import replace

from msgspec import Struct

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import Store


class Folding(Struct, frozen=True):
    """Whether names are folded, and the only domains that are dropped from them, if not all."""

    users: bool
    domains: tuple[str, ...]

    @classmethod
    def of(cls, settings: Settings) -> "Folding":
        """What --fold-users and --fold-domains ask for."""
        domains = tuple(sorted({domain.lower() for domain in settings.fold_domains}))
        return cls(settings.fold_users or bool(domains), domains)

    def applied(self, settings: Settings) -> Settings:
        """The settings, with this folding in place of their own."""
        return replace(settings, fold_users=self.users, fold_domains=self.domains)

    def __str__(self) -> str:
        if self.domains:
            return "--fold-domains " + ",".join(self.domains)
        return "--fold-users" if self.users else "no folding of names"


def settle_folding(store: Store, partitions: int, stored: Folding | None, settings: Settings) -> Folding | None:
    """The folding that a store has once a writer with these settings uses it. None stands for unknown.

    Raises ClickprintError if the writer would no longer find some stored users under their names.
    """
    wanted = Folding.of(settings)
    if stored is None:
        return wanted if wanted.users else None
    if wanted != stored and (not wanted.users or _renames_a_user(store, partitions, settings)):
        raise ClickprintError(
            f"The state in {store.name} was written with {stored}, and {wanted} would give its users other names. "
            "Use the same, or enrol the history into a new store with `clickprint replay`."
        )
    return wanted


def _renames_a_user(store: Store, partitions: int, settings: Settings) -> bool:
    # Both are slow to import, and the folding seldom changes.
    from clickprint.models.pipeline.accounts.account_cache import decode_account
    from clickprint.streams.config.build import user_named

    names = (decode_account(value).user for number in range(partitions) for _, value in store.scan(number, "users"))
    return any(name is not None and user_named(name, settings) != name for name in names)

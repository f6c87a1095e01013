"""Reads what any worker has committed, for the commands, the API and the console."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import Literal

from clickprint.models.findings.records import Finding
from clickprint.models.findings.tracker import decode_finding
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.pipeline.account import Account
from clickprint.models.pipeline.account_cache import decode_account
from clickprint.streams.stores.base import Store
from clickprint.streams.stores.checkpoint import Checkpoint, read_checkpoints
from clickprint.streams.stores.schema import read_layout
from clickprint.streams.stores.session_log import LoggedSession, decode_logged


class StateQueries:
    """Every call blocks on the store."""

    def __init__(self, store: Store) -> None:
        self.store, self.layout = store, read_layout(store)
        self.partitions = range(self.layout.partitions)

    def account(self, user: str) -> Account | None:
        """The user's account, or None if the user is unknown or erased."""
        key = owner_key(user)
        [value] = self.store.fetch(partition_of(key, len(self.partitions)), "users", [key])
        return account if value and (account := decode_account(value)).user is not None else None

    def accounts(self) -> Iterator[Account]:
        """Every user's, in no order."""
        for partition in self.partitions:
            for _, value in self.store.scan(partition, "users"):
                if (account := decode_account(value)).user is not None:
                    yield account

    def findings(self, table: Literal["findings", "resolved"], limit: int) -> list[Finding]:
        """The open or the resolved findings that changed last, latest first."""
        found: list[Finding] = []
        for partition in self.partitions:
            values = self.store.fetch(partition, table, self.store.newest(partition, table, limit))
            found += [decode_finding(value) for value in values if value]
        return nlargest(limit, found, key=lambda finding: finding.updated)

    def finding(self, finding_id: str, partitions: Iterable[int] | None = None) -> Finding | None:
        """The open or resolved finding with this id, looked for in some partitions or else in all."""
        for partition in partitions or self.partitions:
            for table in ("findings", "resolved"):
                if value := self.store.fetch(partition, table, [finding_id])[0]:
                    return decode_finding(value)
        return None

    def latest_finding(self, account: Account) -> Finding | None:
        """The account's latest finding, if it is still kept."""
        partition = partition_of(owner_key(account.user), len(self.partitions))
        return self.finding(account.finding, [partition]) if account.finding else None

    def session(self, session_id: str) -> LoggedSession | None:
        """The closed session with this id, if it is still kept."""
        for partition in self.partitions:
            if value := self.store.fetch(partition, "identifications", [session_id])[0]:
                return decode_logged(value)
        return None

    def sessions_showing(self, text: str) -> Iterator[LoggedSession]:
        """The kept sessions that hold this text anywhere, in no order. Only those are decoded."""
        wanted = text.encode(errors="replace")
        for partition in self.partitions:
            for _, value in self.store.scan(partition, "identifications"):
                if wanted in value:
                    yield decode_logged(value)

    def checkpoints(self) -> list[Checkpoint]:
        """Every partition's checkpoint."""
        return read_checkpoints(self.store, len(self.partitions))
